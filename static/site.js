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
  if (action && document.getElementById("q")) {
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
