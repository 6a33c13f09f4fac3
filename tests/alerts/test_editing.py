"""Daily saved searches, their severities, and editing and testing their addresses."""

import json

import pytest

from search.models import AlertDigest, SavedSearch
from search.values.times import now
from tests.support.index import BASE, run, store
from tests.support.owners import write
from tests.support.pages import get, text
from tests.support.servers import page

pytestmark = pytest.mark.usefixtures("rules")

SAVED = "/api/v1/saved-searches"


def save(client, **fields):
    return write(client, "post", SAVED, 201, name="All", q="", **fields)["id"]


def alert(*paths):
    store(*({"url": path, "size": 9} for path in paths))
    run("worker", "--once")


@pytest.mark.searches
def test_daily_search_sends_one_mail_with_severities(admin_client, mailoutbox):
    saved_id = save(admin_client, email="analyst@example.org", schedule="daily")
    alert("/plain.txt", "/a.sql")
    alert("/id_rsa")
    assert mailoutbox == []
    assert "Collecting matches until" in text(get(admin_client, f"/saved/{saved_id}"))
    AlertDigest.objects.update(held_until=now())
    for _ in range(2):
        run("worker", "--once")
    [mail] = mailoutbox
    assert mail.body.splitlines()[2:8] == [
        "Severity: 1 critical, 1 high, 1 that no rule reports",
        f"  critical, Private key: {BASE}/id_rsa",
        "    Raised by its name; not inspected",
        f"  high, Database or dump: {BASE}/a.sql",
        "    Raised by its name; not inspected",
        f"  {BASE}/plain.txt",
    ]


def test_search_that_stops_being_daily_sends_what_it_held(admin_client, mailoutbox):
    saved_id = save(admin_client, email="analyst@example.org", schedule="daily")
    alert("/a.sql")
    write(admin_client, "patch", f"{SAVED}/{saved_id}", schedule="immediate")
    run("worker", "--once")
    assert [mail.subject for mail in mailoutbox] == ["[File Search Engine] 1 new match for All"]


def test_edited_address_gets_what_had_not_arrived(admin_client, receiver):
    receiver.routes = {"/new": page("")}
    saved_id = save(admin_client, chat_service="mattermost", chat_url=f"{receiver.url}/old")
    alert("/@channel.sql")
    form = {"name": "All", "chat_service": "mattermost", "chat_url": f"{receiver.url}/new"}
    assert admin_client.post(f"/saved/{saved_id}/edit", form).status_code == 302
    run("worker", "--once")
    failed, arrived = receiver.requests
    assert (failed.path, arrived.path) == ("/old", "/new")
    assert "/%40channel[.]sql" in json.loads(arrived.body)["text"]


def test_patch_changes_only_what_it_gives(admin_client, member):
    path = f"{SAVED}/{save(admin_client, email='old@example.org', hour=3)}"
    saved = write(admin_client, "patch", path, email="new@example.org")
    assert (saved["name"], saved["email"], saved["hour"]) == ("All", "new@example.org", 3)
    error = write(admin_client, "patch", path, 400, name="Other", email="new")["error"]
    assert (error[:7], SavedSearch.objects.get().name) == ("email: ", "All")
    write(other := member("viewer"), "patch", path, 404, email="other@example.org")
    write(other, "post", f"{path}/test", 404)
    assert write(admin_client, "patch", path, email=None)["email"] == ""


@pytest.mark.parametrize(("status", "body"), [(200, ""), (403, "Its text")])
def test_viewer_sees_the_text_of_a_refusal_only(member, receiver, status, body):
    client, receiver.routes = member("viewer"), {"/hook": page("Its text", status)}
    saved_id = save(client, webhook_url=f"{receiver.url}/hook")
    [result] = write(client, "post", f"{SAVED}/{saved_id}/test")
    assert (result["status"], result["body"]) == (status, body)
    assert json.loads(receiver.requests[0].body)["test"] is True
    assert f"server answered {status}" in client.post(f"/saved/{saved_id}/test").content.decode()


def test_test_goes_through_the_guard(admin_client, receiver, settings):
    saved_id = save(admin_client, webhook_url=f"{receiver.url}/hook")
    settings.ALLOW_NETWORKS = []
    [result] = write(admin_client, "post", f"{SAVED}/{saved_id}/test")
    assert ("FILESEARCH_ALLOW_NETWORKS" in result["problem"], receiver.requests) == (True, [])
