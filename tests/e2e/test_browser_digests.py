"""Setting up an owner's digest, in Chromium."""

import pytest
from playwright.sync_api import expect

from benchmarks.servers import free_port
from search.models import FindingDigest, Owner, SavedSearch
from tests.e2e.test_browser_workbench import follow, press, sign_in
from tests.support.browser import NARROW, WIDE, chromium, faults
from tests.support.index import run
from tests.support.mail import MailServer
from tests.support.programs import wait_until
from tests.support.servers import page as answer

pytestmark = pytest.mark.once

MAIL_PORT = free_port()


@pytest.fixture
def site_settings():
    return {"FILESEARCH_EMAIL_URL": f"smtp://127.0.0.1:{MAIL_PORT}"}


def test_curator_tests_an_owners_addresses_and_sends_a_digest(site, curator, admin_user, server):
    run("demo")
    server.routes = {"/chat": answer("no_service", 404)}
    owner = Owner.named("Web team (sample)")
    saved = SavedSearch.objects.create(user=admin_user, name="Keys", parameters="q=nothing")
    with MailServer(MAIL_PORT) as mail, chromium(site, viewport=WIDE) as page:
        page.goto("/")
        sign_in(page)
        page.goto(f"/admin/search/owner/{owner.pk}/change/")
        page.get_by_label("Email address").fill("web@example.org")
        page.get_by_label("Chat service").select_option("Slack")
        page.get_by_label("Chat URL").fill(f"{server.url}/chat")
        page.get_by_role("button", name="Save and continue editing").click()
        follow(page, "Digests and tests")
        press(page, "Send a test")
        expect(page.locator("pre")).to_have_text("no_service")
        found = faults(page)
        press(page, "Send the digest now")
        wait_until(lambda: len(mail.messages) == 2)
        page.reload()
        page.locator("tbody a").first.click()
        expect(page.locator("h2").first).to_contain_text("New: ")
        page.set_viewport_size(NARROW)
        for path in (page.url, owner.deliveries_url, f"/saved/{saved.pk}/edit"):
            page.goto(path)
            found += faults(page)
    assert found == []
    assert FindingDigest.objects.get().get_absolute_url() in mail.messages[1].get_content()
