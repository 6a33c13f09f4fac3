"""Adding, editing, renaming and deleting owners."""

import pytest
from django.test import Client

from search.accounts.tokens import make_token
from search.models import AuditLogEntry, Estate, Owner, SavedSearch, Target
from tests.support.findings import decide, events, tracked
from tests.support.index import BASE, names, store
from tests.support.monitoring import add_target
from tests.support.owners import ESTATE, OWNERS, write
from tests.support.pages import get, text
from tests.support.servers import page

pytestmark = pytest.mark.usefixtures("rules")


def audit():
    return list(AuditLogEntry.objects.order_by("id").values_list("action", "subject", "changes"))


def test_post_adds_then_updates_and_repeats_change_nothing(member, receiver):
    client = member("curator")
    given = {"name": "Web team", "webhook_url": f"{receiver.url}/hook/password"}
    added = write(client, "post", OWNERS, 201, **given)
    assert write(client, "post", OWNERS, **given) == added | {"result": "unchanged"}
    updated = write(client, "post", OWNERS, name=" WEB  team", email="web@example.org")
    assert updated == added | {"result": "updated", "email": "web@example.org"}
    assert [row["name"] for row in client.get(OWNERS).json()] == ["Web team"]
    assert audit() == [
        (
            "added",
            "owner Web team",
            [["Name", "", "Web team"], ["Webhook URL", "", f"{receiver.url}/…"]],
        ),
        ("changed", "owner Web team", [["Email address", "", "web@example.org"]]),
    ]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", ""),
        ("name", "(none)"),
        ("name", "x" * 201),
        ("name", ["a"]),
        ("email", "web"),
        ("webhook_url", "ftp://hooks.example.org/"),
        ("webhook_url", "https://user:password@hooks.example.org/"),
        ("chat_service", "irc"),
        ("schedule", "hourly"),
        ("weekday", "someday"),
        ("hour", 24),
        ("emial", "web@example.org"),
    ],
)
def test_bad_write_names_its_field_and_stores_nothing(admin_client, field, value):
    error = write(admin_client, "post", OWNERS, 400, **{"name": "Web team", field: value})["error"]
    assert error.replace('"', "").startswith(f"{field}: ")
    assert (Owner.objects.count(), audit()) == (0, [])


@pytest.mark.parametrize("field", ["webhook_url", "chat_url"])
def test_disallowed_address_is_refused_when_saved(admin_client, server, field):
    given = {field: server.url, "chat_service": "slack"}
    errors = [
        write(admin_client, "post", OWNERS, 400, name="Web team", **given),
        write(admin_client, "patch", ESTATE, 400, **given),
        write(admin_client, "post", "/api/v1/saved-searches", 400, name="Dumps", q="", **given),
    ]
    refusal = f"{field}: 127.0.0.1 is not a public address"
    assert [each["error"][: len(refusal)] for each in errors] == [refusal] * 3
    assert (Owner.objects.count(), Estate.load().addresses, server.requests) == (0, {}, [])


def test_chat_url_needs_its_service(admin_client, receiver):
    answer = write(admin_client, "patch", ESTATE, 400, chat_url=receiver.url)
    assert answer["error"].startswith("chat_service: ")


def test_only_curators_reach_owners_and_their_secrets(member, client, admin_user):
    owner = Owner.named("Web team")
    one, analyst = f"{OWNERS}/{owner.pk}", member("analyst")
    reader = Client(headers={"Authorization": f"Bearer {make_token(admin_user, 'r', 'read')}"})
    routes = {
        "get": [OWNERS, one, ESTATE],
        "post": [OWNERS, f"{one}/test", f"{one}/send", f"{ESTATE}/test", f"{ESTATE}/send"],
        "patch": [one, ESTATE],
        "delete": [one],
    }
    for who, status in ((client, 401), (analyst, 403), (reader, 403)):
        answers = {getattr(who, m)(path).status_code for m in routes for path in routes[m]}
        assert answers == {status}
    assert reader.get(f"{one}/report").status_code == 200
    for path in (owner.deliveries_url, "/digests/estate"):
        assert (analyst.get(path).status_code, analyst.post(path).status_code) == (403, 403)


@pytest.mark.searches
def test_renaming_reaches_targets_searches_and_findings(admin_client, admin_user):
    add_target(f"{BASE}/", owner="Web team")
    store({"url": "/a.sql", "size": 9})
    for query in ("owner%3Aweb", "owner%3Ateam", "web"):
        SavedSearch.objects.create(user=admin_user, parameters=f"q={query}")
    path = f"{OWNERS}/{Owner.objects.get().pk}"
    saved = write(admin_client, "patch", path, name="Shop Team")
    assert saved["warnings"] == ['These search for the old name, "Web team": 1 saved search.']
    assert (names('owner:="Shop Team"'), names("owner:web")) == (["a.sql"], [])
    assert Target.objects.get().owner == tracked(owner="shop team")[0]["owner"] == "Shop Team"
    Owner.named("Office")
    error = write(admin_client, "patch", path, 400, name="OFFICE")["error"]
    assert error == "name: Another owner has this name."


def test_deleting_needs_no_targets_and_gives_findings_back(admin_client):
    add_target(f"{BASE}/", owner="Web team")
    store({"url": "/a.sql", "size": 9})
    web, other = Owner.objects.get(), Owner.named("Contractor")
    decide(admin_client, "assign", owner="Contractor")
    error = write(admin_client, "delete", f"{OWNERS}/{web.pk}", 400)["error"]
    assert "still has 1 target" in error
    assert f"Target {BASE}/" in text(get(admin_client, f"/admin/search/owner/{web.pk}/delete/"))
    write(admin_client, "delete", f"{OWNERS}/{other.pk}", 204)
    assert (tracked()[0]["owner"], audit()[-1][:2]) == ("Web team", ("deleted", "owner Contractor"))
    assert "Contractor was deleted" in events()[-1]["note"]


def test_admin_adds_renames_and_deletes(member):
    client, form = member("curator"), {"name": "<b>Web", "email": "web@example.org"}
    assert client.post("/admin/search/owner/add/", form).status_code == 302
    owner = Owner.objects.get()
    assert (owner.schedule, bool(owner.next_digest)) == ("weekly", True)
    path = f"/admin/search/owner/{owner.pk}"
    assert owner.webhook_secret in text(get(client, f"{path}/change/"))
    assert "Digests for <b>Web" in text(get(client, owner.deliveries_url))
    client.post(f"{path}/change/", form | {"name": "Shop"})
    assert Owner.objects.get().key == "shop"
    client.post(f"{path}/delete/", {"post": "yes"})
    assert ([entry[0] for entry in audit()], Owner.objects.count()) == (
        ["added", "changed", "deleted"],
        0,
    )
    client.post("/admin/search/estate/", {"email": "all@example.org"})
    assert client.get(ESTATE).json()["email"] == "all@example.org"


def test_test_shows_each_receivers_answer_as_text(admin_client, receiver, mailoutbox):
    receiver.routes = {"/hook": page("thanks"), "/chat": page("<b>no_service", 404)}
    one = f"{OWNERS}/{Owner.named('Web team').pk}"
    assert "no address" in write(admin_client, "post", f"{one}/test", 400)["error"]
    urls = {"webhook_url": f"{receiver.url}/hook", "chat_url": f"{receiver.url}/chat"}
    write(admin_client, "patch", one, email="web@example.org", chat_service="teams", **urls)
    results = write(admin_client, "post", f"{one}/test")
    assert [(r["channel"], r["delivered"], r["status"], r["body"]) for r in results] == [
        ("email", True, 250, ""),
        ("webhook", True, 200, "thanks"),
        ("chat", False, 404, "<b>no_service"),
    ]
    assert mailoutbox[0].subject.endswith("Test message for Web team")
    shown = admin_client.post(Owner.objects.get().deliveries_url, {"action": "test"})
    assert (b"&lt;b&gt;no_service" in shown.content, b"/hook" in shown.content) == (True, False)
