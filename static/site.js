// Keyboard shortcuts. Every page works without them.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select, textarea")) {
    if (event.key === "Escape" && event.target.id === "q") {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  const cards = [...document.querySelectorAll(".card")];
  const here = cards.indexOf(event.target.closest(".card"));
  const moveTo = (card) => {
    card?.querySelector(".filename a").focus({ preventScroll: true });
    card?.scrollIntoView({ block: "nearest" });
  };
  const action = {
    "/": () => document.getElementById("q")?.select(),
    j: () => moveTo(cards[here + 1]),
    k: () => moveTo(cards[here - 1]),
    n: () => document.querySelector("a[rel=next]")?.click(),
    p: () => document.querySelector("a[rel=prev]")?.click(),
  }[event.key];
  const hasUse = event.key === "/" ? "#q" : ".card, .pager";
  if (action && document.querySelector(hasUse)) {
    event.preventDefault();
    action();
  }
});

// Leave blank filters out of the address, so that it is short enough to share.
document.addEventListener("formdata", (event) => {
  if (event.target.method !== "get") return;
  for (const [name, value] of [...event.formData]) {
    if (value === "" && name !== "q") event.formData.delete(name);
  }
}, true);

// After Back, a browser would show the choices that led away, and the next search would apply them.
addEventListener("pageshow", (event) => {
  const isReturn = event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (isReturn) setTimeout(() => [...document.forms].filter((form) => form.method === "get").forEach((form) => form.reset()));
});

// A double click sends a form once.
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const button = event.submitter ?? event.target;
  if (event.target.getAttribute("method") !== "post") return;
  if (event.timeStamp - sentAt.get(button) < 1000) event.preventDefault();
  else sentAt.set(button, event.timeStamp);
});
