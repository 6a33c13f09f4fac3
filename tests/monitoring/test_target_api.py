"""Adding, changing, scanning and removing targets through the API."""

import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from search.models import AuditLogEntry, Owner, Target
from tests.support.api import Script, audited
from tests.support.index import BASE, run
from tests.support.monitoring import add_target

pytestmark = [pytest.mark.django_db, pytest.mark.cases_once]

URL = f"{BASE}/pub/"
NEW = {"url": URL, "owner": "Web team", "authorised_by": "Ada", "authorised_until": "2999-01-02"}
RELEASED_KEYS = {*NEW, "id", "is_expired", "state", "exposed_files", "last_scan", "next_scan"}


@pytest.fixture
def api():
    return Script("curator")


def test_target_is_added_once_then_updated_and_removed(api):
    given = NEW | {"also_paths": [".env"], "hashes": False, "rate": 0.5}
    added = api("POST", "targets", given, 201)
    assert added == added | given | {"result": "added", "warnings": [], "connections": 4}
    assert api("POST", "targets", given)["result"] == "unchanged"
    updated = api("POST", "targets", {"url": URL.removesuffix("/"), "rate": None})
    assert updated == updated | given | {"result": "updated", "id": added["id"], "rate": None}

    route = f"targets/{added['id']}"
    assert api("PATCH", route, {"owner": "Ops"})["owner"] == "Ops"
    read = api("GET", route)
    assert api("GET", f"targets?url={URL}")["results"] == [read]
    assert api("GET", f"targets?url={BASE}")["results"] == []
    sent_back = api("PATCH", route, read)
    assert (sent_back["result"], "Read only" in sent_back["warnings"][0]) == ("unchanged", True)
    api("DELETE", route, status=204)
    api("DELETE", route, status=404)

    log = audited("target")
    assert [action for action, _ in log] == ["added", "changed", "changed", "deleted"]
    assert log[2][1] == [["Owner", "Web team", "Ops"]]
    assert AuditLogEntry.objects.latest("id").who == api.user.username


def test_form_body_is_read_like_json(admin_client):
    given = NEW | {"exclusions": ["*.iso", "old"], "obeys_robots": "false"}
    added = admin_client.post("/api/v1/targets", given).json()
    assert (added["exclusions"], added["obeys_robots"]) == (["*.iso", "old"], False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "nonsense"}, "url: "),
        ({"url": None}, "url: This field is required"),
        ({"url": [URL]}, "url: Give text"),
        ({"url": "https://ada:made-up@files.example.org/pub/"}, "url: Leave the password out"),
        ({"url": "https://hidden.example/"}, "url: It is suppressed"),
        ({"owner": " "}, "owner: "),
        ({"owner": "a" * 201}, "owner: "),
        ({"authorised_until": "soon"}, "authorised_until: "),
        ({"hashes": "perhaps"}, "hashes: Give true or false"),
        ({"connections": True}, "connections: Give a number"),
        ({"max_files": 2**63}, "max_files: "),
        ({"also_paths": ["https://other.example/"]}, "also_paths: "),
        ({"password_variable": "HOME"}, "password_variable: "),
        ({"ca_certificate": "nonsense"}, "ca_certificate: "),
        ({"intervall_hours": 1}, '"intervall_hours": There is no such field. Did you mean'),
    ],
)
def test_bad_write_names_its_field_and_stores_nothing(api, change, message):
    run("suppress", "hidden.example", "--reason", "Asked")
    assert api("POST", "targets", NEW | change, 400)["error"].startswith(message)
    many = {"targets": [NEW | {"url": "https://good.example/"}, NEW | change]}
    assert api("POST", "targets/bulk", many, 400)["error"].startswith(f"targets[1].{message}")
    assert (Target.objects.count(), Owner.objects.count()) == (0, 0)

    route = f"targets/{add_target(URL).pk}"
    before = list(Target.objects.values())
    assert api("PATCH", route, {"max_depth": 1} | change, 400)["error"].startswith(message)
    assert (list(Target.objects.values()), audited("target")) == (before, [])


def test_many_targets_are_saved_at_once(api):
    add_target(URL)
    many = {"targets": [NEW, NEW | {"url": "https://b.example/"}]}
    saved = api("POST", "targets/bulk", many)
    assert [row["result"] for row in saved["results"]] == ["updated", "added"]
    again = api("POST", "targets/bulk", many)
    assert (again["added"], again["updated"], again["unchanged"]) == (0, 0, 2)
    assert "at most 1,000" in api("POST", "targets/bulk", {"targets": [NEW] * 1001}, 400)["error"]
    assert "/bulk" in api("POST", "targets", [NEW], 400)["error"]
    moved = api("PATCH", f"targets/{saved['results'][1]['id']}", {"url": URL}, 400)
    assert moved["error"] == "url: This URL is a target already."


def test_scan_is_asked_for_once_and_only_while_authorised(api):
    target = add_target(URL)
    for _ in range(2):
        assert api("POST", f"targets/{target.pk}/scan", status=202)["id"] == target.pk
    assert (Target.objects.get().is_requested, audited(URL)) == (True, [("asked to scan", [])])
    ended = api("PATCH", f"targets/{target.pk}", {"authorised_until": "2020-01-01"})
    assert "ended on 2020-01-01" in ended["warnings"][0]
    assert "ended on 2020-01-01" in api("POST", f"targets/{target.pk}/scan", status=409)["error"]


def writes(target):
    route = f"targets/{target.pk}"
    return [
        ("POST", "targets", NEW | {"url": "https://new.example/"}),
        ("POST", "targets", NEW),
        ("POST", "targets/bulk", {"targets": [NEW]}),
        ("PATCH", route, {"owner": "Mine"}),
        ("POST", f"{route}/scan", None),
        ("DELETE", route, None),
    ]


def test_only_curators_write_or_see_a_targets_settings(admin_client):
    target, before = add_target(URL, username="bot"), list(Target.objects.values())
    analyst, reader, forged = Script("analyst"), Script("curator", "read"), Client(True)
    forged.cookies = admin_client.cookies
    for method, route, body in writes(target):
        analyst(method, route, body, 403)
        reader(method, route, body, 403)
        refusals = [c.generic(method, f"/api/v1/{route}").status_code for c in (Client(), forged)]
        assert refusals == [401, 403]
    assert list(Target.objects.values()) == before
    assert set(Client().get("/api/v1/targets").json()["results"][0]) == RELEASED_KEYS
    assert set(analyst("GET", f"targets/{target.pk}")) == RELEASED_KEYS
    assert reader("GET", f"targets/{target.pk}")["username"] == "bot"


def test_permission_to_add_does_not_allow_an_update():
    api = Script("viewer")
    api.user.user_permissions.add(Permission.objects.get(codename="add_target"))
    api("POST", "targets", NEW, 201)
    api("POST", "targets", NEW | {"owner": "Mine"}, 403)
    assert Target.objects.get().owner == "Web team"


def test_suppressed_target_is_not_found(api):
    target = add_target(URL)
    run("suppress", URL, "--reason", "Asked")
    for method, route, body in [("GET", f"targets/{target.pk}", None), *writes(target)[3:]]:
        assert URL not in str(api(method, route, body, 404))
