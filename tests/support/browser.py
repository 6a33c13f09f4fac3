"""Drive the site in Chromium."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.support.programs import need

WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 360, "height": 740}


@contextmanager
def chromium(site, also=None, **options):
    """Yield a browser page. The test fails if it contacts another site or meets an error."""
    program, problems = need("chromium"), []
    allowed = site, also or site, "data:"

    def is_on_other_site():
        return also and page.url.startswith(also)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(base_url=site, **options).new_page()
        page.on(
            "request",
            lambda r: is_on_other_site() or r.url.startswith(allowed) or problems.append(r.url),
        )
        if also:
            # The other site's pages may name styles that lie elsewhere. They are never fetched.
            page.route(lambda url: not url.startswith(allowed), lambda route: route.abort())
        page.on(
            "console", lambda m: "Content Security Policy" in m.text and problems.append(m.text)
        )
        page.on("pageerror", problems.append)
        page.on(
            "response",
            lambda r: r.status in (404, 500) and r.url.startswith(site) and problems.append(r.url),
        )
        yield page
        browser.close()
    assert problems == [], problems


def faults(page, only=None):
    """List the page's serious accessibility violations, and any sideways scrolling."""
    # To preload, axe would fetch style sheets in a way that the pages' security policy forbids.
    options = {"resultTypes": ["violations"], "preload": False}
    options |= {"runOnly": only} if only else {}
    violations = Axe().run(page, options=options).response["violations"]
    found = [
        (page.url, violation["id"], violation["nodes"][0]["html"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append((page.url, "scrolls sideways"))
    return found
