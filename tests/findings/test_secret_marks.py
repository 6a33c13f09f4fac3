"""One "changed" mark covers every file that holds the secret."""

import pytest

from search.models import AuditLogEntry, ChangedSecret, Finding, Observation
from search.store.deleting import delete_observations
from search.values.inspection import Evidence
from search.values.record import Status
from tests.support.findings import decide, events, kinds, states, tracked
from tests.support.index import BASE, hashes, store
from tests.support.inspected import put, put_uninspected, remove, secret, suppress
from tests.support.pages import get, text

pytestmark = pytest.mark.usefixtures("rules")

A, B = secret("a"), secret("b", line=2)


def route(each):
    return f"/api/v1/secrets/{each.fingerprint.hex()}/changed"


def id_of(name):
    return next(row["id"] for row in tracked() if row["url"].endswith(name))


def page_of(client, name):
    return get(client, f"/findings/{id_of(name)}")


def test_marking_a_finding_covers_only_those_with_nothing_more_to_change(admin_client):
    put("/marked.js", A, content="marked")
    put("https://other.example/same.js", A)
    put("/further.js", A, B)
    put("/partial.zip", A, gap="it is encrypted")
    put("/store.zip", A, Evidence("credentials-name", "x.p12"))
    put("/open.js", A, content="open")
    remove(
        "/marked.js", "https://other.example/same.js", "/further.js", "/partial.zip", "/store.zip"
    )
    assert decide(admin_client, "changed", [id_of("marked.js")]) == {"done": 1}
    assert states() == [
        *("marked.js fixed", "same.js fixed", "further.js removed"),
        *("partial.zip removed", "store.zip removed", "open.js open"),
    ]
    last = events(id_of("same.js"))[-1]
    assert (last["kind"], last["who"]) == ("fixed", "admin")
    assert last["note"].endswith("Every secret that it exposed has been marked as changed.")
    assert ChangedSecret.objects.get().who == "admin"
    assert AuditLogEntry.objects.filter(subject=f"secret {A.fingerprint.hex()}").count() == 1
    assert "1 of its 2 secrets is still to be changed" in text(page_of(admin_client, "further.js"))
    assert "was not inspected in full" in text(page_of(admin_client, "partial.zip"))

    put("/later.js", A, content="later")
    remove("/open.js", "/later.js")
    assert kinds(id_of("open.js")) == kinds(id_of("later.js")) == ["opened", "fixed"]


def test_file_that_comes_back_reopens_and_needs_no_second_mark(admin_client):
    put("/a.js", A)
    remove("/a.js")
    decide(admin_client, "changed")
    put("/a.js", A)
    remove("/a.js")
    assert kinds()[-2:] == ["reopened", "fixed"]
    put("/a.js", A, B)
    remove("/a.js")
    assert states() == ["a.js removed"]


def test_every_secret_that_a_url_has_served_must_be_changed_even_after_a_move(admin_client):
    put("/a.js", A)
    put("/a.js", B)
    store({"url": "/b.js", **hashes(repr(((B,), "", ())))}, {"url": "/a.js", "status": "gone"})
    remove("/b.js")
    assert admin_client.post(route(B)).json()["findings"] == []
    exposed = admin_client.get(f"/api/v1/findings/tracked/{id_of('b.js')}").json()["exposed"]
    assert [(row["earlier"], bool(row["changed"])) for row in exposed] == [
        (False, True),
        (True, False),
    ]
    assert admin_client.post(route(A)).json()["findings"] == [id_of("b.js")]


def test_marking_a_finding_marks_the_secrets_of_its_earlier_contents(admin_client):
    put("/a.js", A)
    put("/a.js", B)
    decide(admin_client, "changed")
    assert ChangedSecret.objects.count() == 2


def test_earlier_content_that_is_not_known_needs_a_mark_on_the_finding(admin_client):
    put_uninspected("/unseen/.env", "unseen")
    put("/pruned.js", B)
    put_uninspected("/vouched/.env", "vouched")
    decide(admin_client, "changed", [id_of("vouched/.env")])
    paths = ("/unseen/.env", "/pruned.js", "/vouched/.env")
    for path in paths:
        put(path, A, content=path)
    delete_observations(Observation.objects.filter(status=Status.REPLACED, name__text="pruned.js"))
    remove(*paths)
    admin_client.post(route(A))
    assert states() == [".env removed", "pruned.js removed", ".env fixed"]


def test_removed_file_is_covered_once_a_copy_of_it_is_inspected(admin_client):
    put_uninspected("/.env", "same")
    remove("/.env")
    put("/a.js", A)
    admin_client.post(route(A))
    put("https://other.example/copy.js", A, content="same")
    assert states()[0] == ".env fixed"


def test_undoing_a_mark_takes_back_what_it_fixed(admin_client):
    put("/gone.js", A)
    put("/open.js", A, B)
    put("/other.js", B)
    remove("/gone.js", "/other.js")
    decide(admin_client, "changed", [id_of("open.js")])
    answer = admin_client.delete(route(A)).json()
    assert (answer["changed"], answer["findings"]) == (None, [id_of("gone.js")])
    assert admin_client.delete(route(A)).json()["findings"] == []
    remove("/open.js")
    assert states() == ["gone.js removed", "open.js removed", "other.js fixed"]
    assert AuditLogEntry.objects.filter(action="marked as not changed").count() == 1


def test_suppressed_files_are_covered_but_never_revealed(admin_client):
    put("/hidden.js", A, content="hidden")
    earlier = put("/shown.js", B)
    put("/shown.js", A)
    remove("/hidden.js", "/shown.js")
    suppress(f"{BASE}/hidden.js")
    suppress(earlier)
    assert B.fingerprint.hex() not in admin_client.get(f"/findings/{id_of('shown.js')}").text
    assert admin_client.post(route(B)).status_code == 404
    assert admin_client.post(route(A)).json()["findings"] == []
    assert list(Finding.objects.order_by("id").values_list("state", flat=True)) == [
        "fixed",
        "removed",
    ]
    decide(admin_client, "changed")
    assert ChangedSecret.objects.count() == 1


@pytest.mark.once
def test_only_an_analyst_marks_a_secret_on_its_page(client, member):
    page = f"/file/{put('/a.js', A)}"
    remove("/a.js")
    analyst, viewer = member("analyst"), member("viewer")
    [form] = get(analyst, page).xpath("//table//form")
    assert get(viewer, page).xpath("//table//form") == []
    assert [each.post(form.action).status_code for each in (client, viewer)] == [302, 403]
    assert [each.post(route(A)).status_code for each in (client, viewer)] == [401, 403]
    assert analyst.post("/api/v1/secrets/nonsense/changed").status_code == 404
    assert states() == ["a.js removed"]
    assert "That fixed 1 finding." in analyst.post(form.action, {"next": page}, follow=True).text
    assert text(get(client, page).find_class("mark")[0]).startswith("changed analyst, ")
    analyst.post(form.action, {"undo": "1"})
    assert states() == ["a.js removed"]
