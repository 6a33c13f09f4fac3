import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from search.models import Observation, PackageFile, SavedSearch, Scan, Target
from tests.support.browser import NARROW, WIDE, chromium, faults
from tests.support.index import found, hashes, run, store
from tests.support.programs import wait_until
from tests.support.servers import file, listing, real_server

pytestmark = pytest.mark.once


def test_crawled_file_is_found_by_its_hash(site, public_folder, tmp_path):
    (public_folder / "secret.env").write_text("KEY=1\n")
    (public_folder / "other.txt").write_text("other\n")
    with real_server("nginx", public_folder, tmp_path) as url:
        run("crawl", url)
    digest = hashes("KEY=1\n")["sha256"]
    with chromium(site) as page:
        page.goto("/")
        page.keyboard.type(digest + "\n")
        expect(page.locator(".card")).to_have_count(1)
        expect(page.locator(".card")).to_contain_text(f"SHA256: {digest}")
        assert page.url == f"{site}/?q={digest}&sort=-first_seen"


def test_filters_and_pages_work_on_a_phone_without_javascript(site):
    run("demo")
    with chromium(site, java_script_enabled=False, viewport=NARROW) as page:
        page.goto("/")
        page.get_by_label("Query").fill("extension:py")
        page.get_by_text("Sort and filters").click()
        page.get_by_label("Country").select_option("Germany")
        page.get_by_label("Size from").fill("10KB")
        page.get_by_role("button", name="Apply").click()
        first = page.locator(".card").first.inner_text()
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".card").first).not_to_have_text(first, use_inner_text=True)
        expect(page.locator(".place", has_text="Germany")).to_have_count(20)
        page.get_by_role("link", name="Previous").click()
        expect(page.locator(".card").first).to_have_text(first, use_inner_text=True)


def test_keyboard_moves_through_cards_and_pages(site):
    store(*(f"/file-{n}" for n in range(25)))
    with chromium(site) as page:
        page.goto("/?q=file-")
        page.keyboard.type("jjjk")
        expect(page.locator(":focus")).to_have_text("file-23")
        with page.expect_navigation():
            page.keyboard.press("n")
        expect(page.locator(".card")).to_have_count(5)
        page.keyboard.type("/file-7\n")
        expect(page.locator(".filename")).to_have_text(["file-7"])


@pytest.mark.parametrize(("viewport", "scheme"), [(WIDE, "light"), (NARROW, "dark")])
def test_pages_are_accessible_and_fit_the_window(site, viewport, scheme):
    run("demo")
    store({"url": f"http://{'h' * 63}.example/{'d' * 300}/{'n' * 300}", "status": "gone"})
    paths = ["/?q=status:any", "/?q=%2Bzzz+a", "/?q=size:x", "/p/syntax", "/p/fields", "/p/api"]
    paths += ["/?q=altered:true", "/host/shop.sample.example.com", "/packages/"]
    paths += ["/packages/sample/example-lib/files", PackageFile.objects.first().get_absolute_url()]
    paths += ["/coverage", "/scans/", *(scan.get_absolute_url() for scan in Scan.objects.all()[:2])]
    shop = "/host/shop.sample.example.com"
    paths += ["/", "/?q=deploy&group=content&with=extension:sh", "/exposures", "/lookup", "/login"]
    paths += [f"{shop}/files?path=/old/", f"{shop}/related", f"{shop}/report", "/saved/"]
    paths += [f"/file/{found('deploy.sh')[0]['md5']}", SavedSearch.objects.get().get_absolute_url()]
    target = Target.objects.get(port=8080)
    paths += ["/components", "/components/npm/sample-template", "/advisories/SAMPLE-0001"]
    paths += ["/findings/summary", f"/owners/{target.owned_by_id}/report"]
    with chromium(site, viewport=viewport, color_scheme=scheme) as page:
        # The other checks are of markup, which is the same in both runs.
        only = ["color-contrast", "scrollable-region-focusable"] if scheme == "dark" else None
        assert [fault for path in paths if page.goto(path) for fault in faults(page, only)] == []


def sign_in(page, path):
    page.goto(path)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    page.get_by_role("button", name="Log in").click()


def test_admin_is_accessible_and_fits_a_phone(site, curator):
    store({"url": f"/{'n' * 200}.sql", **hashes("A")})
    file_id = Observation.objects.get().file_id
    paths = ["", "auth/user/", f"auth/user/{User.objects.get().pk}/change/", "auth/group/add/"]
    paths += ["search/observation/?q=n", "search/deadline/", "search/target/add/"]
    paths += [f"search/file/{file_id}/delete/"]
    with chromium(site, viewport=NARROW) as page:
        sign_in(page, "/admin/")
        assert [fault for p in paths if page.goto(f"/admin/{p}") for fault in faults(page)] == []


def test_curator_corrects_a_host_and_sees_it_in_search(site, curator):
    store({"url": "/a.sql", "country": "CA"})
    with chromium(site) as page:
        sign_in(page, "/admin/search/host/")
        page.get_by_role("link", name="files.example.org").click()
        page.get_by_label("Country").fill("Japan")
        page.get_by_role("button", name="Save", exact=True).click()
        page.goto("/?q=country:JP")
        expect(page.locator(".place")).to_have_text("Japan")


def test_target_added_in_the_admin_is_scanned_by_the_sites_own_worker(site, curator, server):
    server.routes = {"/": listing("db.sql"), "/db.sql": file(b"dump")}
    with chromium(site) as page:
        sign_in(page, "/admin/search/target/add/")
        page.get_by_label("URL:").fill(server.url)
        page.get_by_label("Owner").fill("Web team")
        page.get_by_label("Authorised by").fill("Security")
        page.get_by_label("Authorised until").fill("2999-01-01")
        page.get_by_role("button", name="Save and scan now").click()
        wait_until(lambda: page.goto("/coverage") and page.get_by_text("● Exposing files").count())
        page.get_by_role("link", name="1 file").click()
        expect(page.locator(".filename")).to_have_text(["db.sql"])


def test_back_shows_the_earlier_choices_and_a_phone_has_room_for_fingers(site):
    store(*({"url": f"/file-{n}", "country": "NL", **hashes("A")} for n in range(25)))
    with chromium(site, viewport=NARROW) as page:
        page.goto("/?q=file")
        page.get_by_text("Sort and filters").click()
        page.get_by_label("Country").select_option("Germany")
        page.get_by_role("button", name="Apply").click()
        expect(page.locator(".count")).to_have_text("0 results")
        page.go_back()
        expect(page.locator("[name=country]")).to_have_value("")
        card = page.locator(".card").first
        assert all(link.bounding_box()["height"] >= 44 for link in card.locator(".marks a").all())
        assert card.locator(".sha1").bounding_box()["height"] < 24
        card.get_by_role("link", name="file", exact=True).click()
        page.wait_for_load_state()
        page.keyboard.press("j")
        expect(page.locator(":focus")).to_have_text("file-24")
        page.keyboard.press("n")
        expect(page.locator(".card")).to_have_count(5)
