"""Each of the analyst's jobs, in Chromium with JavaScript off."""

import json
from datetime import timedelta

import pytest
from django.utils.timezone import localdate
from playwright.sync_api import expect

from benchmarks.servers import free_port
from search.models import Finding, Observation, Target
from search.monitoring.targets import save_target
from tests.support.browser import WIDE, chromium, faults
from tests.support.index import found, run, store
from tests.support.mail import MailServer
from tests.support.programs import wait_until
from tests.support.servers import page as answer
from tests.support.servers import real_server

pytestmark = pytest.mark.once

MAIL_PORT = free_port()


@pytest.fixture
def site_settings():
    return {
        "FILESEARCH_EMAIL_URL": f"smtp://127.0.0.1:{MAIL_PORT}",
        "FILESEARCH_ALERT_SECONDS": "1",
    }


def browser(site):
    return chromium(site, java_script_enabled=False, viewport=WIDE)


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def sign_in(page):
    follow(page, "Sign in")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    press(page, "Sign in")


def test_from_a_result_set_to_a_content_its_hosts_and_an_export(site):
    run("demo")
    with browser(site) as page:
        page.goto("/?q=deploy")
        page.locator(".facets").get_by_role("link", name="sh", exact=True).click()
        expect(page.locator(".card")).to_have_count(3)
        with page.expect_download() as download:
            follow(page, "URLs")
        assert len(download.value.path().read_text().splitlines()) == 3
        follow(page, "Exclude Germany")
        expect(page.locator(".card")).to_have_count(1)
        page.go_back()
        follow(page, "content")
        expect(page.locator(".folded")).to_have_text("seen in 3 places")
        follow(page, "file")
        expect(page.locator(".heading")).to_contain_text("Seen 3 times on 2 hosts")
        page.locator(".card", has_text="shop.sample").get_by_role(
            "link", name="host", exact=True
        ).click()
        follow(page, "backup/")
        expect(page.locator(".filename").first).to_have_text("dump-20250807.sql")
        follow(page, "Related hosts")
        expect(page.locator("tr", has_text="build.sample")).to_contain_text("deploy.sh")


def test_hashes_are_looked_up_and_kept_and_a_finding_is_tagged_and_accepted(site, curator):
    run("demo")
    digest = found("passwords.kdbx")[0]["md5"]
    with browser(site) as page:
        page.goto("/lookup")
        sign_in(page)
        page.get_by_label("Hashes").fill(f"{digest}\n{'0' * 40}\noops")
        press(page, "Look up")
        expect(page.locator(".counts")).to_have_text("1 hit, 1 miss, 1 invalid")
        page.get_by_label("List name").fill("case-7")
        page.get_by_label("Malicious").check()
        page.get_by_label("List name").press("Enter")
        expect(page.locator(".notes")).to_contain_text("case-7")
        follow(page, "Search")
        page.locator(".tallies").get_by_role("link", name="Password store").click()
        expect(page.locator(".card")).to_contain_text("infected: case-7")
        follow(page, "file")
        page.get_by_label("Tag").fill("ours")
        press(page, "Add")
        page.goto("/?q=tag:ours+severity:critical")
        follow(page, "decide")
        page.get_by_label("Reason or comment").fill("It is a decoy")
        page.get_by_label("Accept until").fill(str(localdate() + timedelta(days=7)))
        press(page, "Accept")
        expect(page.locator("tbody tr").first).to_contain_text("It is a decoy")
        page.goto("/?q=tag:ours+severity:critical")
        expect(page.locator(".count")).to_have_text("0 results")


def test_analyst_filters_the_work_list_and_dismisses_what_is_selected(site, curator):
    store("/a.log", "/b.log", "/db.sql")
    with browser(site) as page:
        page.goto("/")
        sign_in(page)
        follow(page, "Findings")
        page.get_by_label("Severity", exact=True).select_option("low")
        press(page, "Filter")
        page.locator("tr", has_text="a.log").get_by_role("checkbox").check()
        page.get_by_label("Reason or comment").fill("Public on purpose")
        page.get_by_label("Reason or comment").press("Enter")
        press(page, "Dismiss")
        expect(page.locator("tbody .mono")).to_have_text(["https://files.example.org/b.log"])
        follow(page, "Dismissed 1")
        expect(page.locator("tbody .mono")).to_have_text(["https://files.example.org/a.log"])


def test_signed_in_pages_are_accessible(site, curator):
    run("demo")
    digest, row_id = found("deploy.sh")[0]["md5"], Observation.objects.first().pk
    finding = Finding.objects.first()
    with chromium(site, viewport=WIDE) as page:
        page.goto("/lookup")
        sign_in(page)
        page.get_by_label("Hashes").fill(f"{digest}\noops")
        press(page, "Look up")
        paths = ["/", "/saved/new?q=a", "/host/build.sample.example.net", "/export?format=x"]
        paths += ["/account", "/account/password", f"/suppress?observation={row_id}"]
        paths += ["/findings", finding.get_absolute_url(), "/findings/patterns"]
        paths += [f"/findings/file/{row_id}", "/jobs/"]
        assert faults(page) + [f for path in paths if page.goto(path) for f in faults(page)] == []


def test_saved_search_tells_of_a_new_file_by_mail_and_webhook(site, curator, server):
    store("/old.sql")
    server.routes = {"/hook": answer("")}
    with browser(site) as page:
        page.goto("/?q=extension:sql")
        sign_in(page)
        follow(page, "Alert me to new matches")
        page.get_by_label("Email address").fill("analyst@example.org")
        page.get_by_label("Webhook URL").fill(f"{server.url}/hook")
        press(page, "Save")
        expect(page.locator(".empty")).to_contain_text("Nothing has newly matched")
        saved = page.url
    with MailServer(MAIL_PORT) as mail:
        store("/new.sql")
        wait_until(lambda: mail.received and server.requests)
    [(recipient, message)] = mail.received
    assert (recipient, "/new.sql" in message) == ("analyst@example.org", True)
    assert json.loads(server.requests[0].body)["count"] == 1
    with browser(site) as page:
        page.goto("/")
        sign_in(page)
        page.goto(saved)
        expect(page.locator(".filename")).to_have_text("new.sql")


def test_report_shows_which_file_was_really_removed(site, curator, public_folder, tmp_path):
    for name in ("a.sql", "b.sql"):
        (public_folder / name).write_text(name)
    with real_server("nginx", public_folder, tmp_path) as url:
        until = localdate() + timedelta(days=1)
        save_target(Target(url=url, owner="o", authorised_by="a", authorised_until=until))
        wait_until(Target.objects.exclude(last_scan=None).exists)
        (public_folder / "a.sql").unlink()
        (public_folder / "index.html").write_text("The listing is hidden.")
        with browser(site) as page:
            page.goto("/host/127.0.0.1/report")
            expect(page.locator(".reference")).to_contain_text("autoindex off;")
            sign_in(page)
            press(page, "Check again")
            expect(page.locator(".outcome")).to_contain_text("1 fixed", timeout=60_000)
            follow(page, "Continue")
            expect(page.locator(".result .badge")).to_have_text(["fixed", "still reachable"])
            page.emulate_media(media="print")
            expect(page.locator(".masthead")).to_be_hidden()


def test_curator_suppresses_from_a_card_and_lifts_it_in_the_admin(site, curator):
    store("/private/a.sql", "/private/b.sql", "/c.sql")
    with browser(site) as page:
        page.goto("/?q=a.sql")
        sign_in(page)
        follow(page, "suppress")
        page.get_by_label("Its directory").check()
        page.get_by_label("Reason").fill("The owner asked")
        press(page, "Suppress")
        expect(page.locator(".filename")).to_have_text(["c.sql"])
        page.goto("/admin/search/suppression/")
        page.locator(".action-select").check()
        page.locator("select[name=action]").select_option("lift_selected")
        press(page, "Go")
        follow(page, "Index")
        follow(page, "Audit log entries")
        expect(page.locator(".field-action")).to_have_text(["lifted", "suppressed"])
        page.goto("/")
        expect(page.locator(".card")).to_have_count(3)
