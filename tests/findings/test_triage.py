"""Listing findings, and deciding on them."""

from datetime import timedelta

import pytest
from django.utils.timezone import localdate

from search.models import AuditLogEntry, DecisionPattern, Finding, Observation, Owner, SavedSearch
from search.store.writer import Writer
from tests.support.findings import TRACKED, decide, events, kinds, states, tracked
from tests.support.index import BASE, hashes, names, record, run, store
from tests.support.monitoring import add_target
from tests.support.pages import get, text

pytestmark = pytest.mark.usefixtures("rules")

NEXT_WEEK = str(localdate() + timedelta(7))
PATTERNS = "/api/v1/findings/patterns"


def listed(client, **parameters):
    page = get(client, "/findings", **parameters)
    return [text(url).rpartition("/")[2] for url in page.xpath("//tbody//*[@class='detail mono']")]


def submit(client, path, shown=None, **fields):
    """Post a page's form, with its hidden fields. Return the page that follows, as text."""
    shown = get(client, path) if shown is None else shown
    [form] = shown.xpath("//main//form[.//*[@name='snapshot']]")
    hidden = {}
    for field in form.xpath(".//input[@type='hidden']"):
        hidden.setdefault(field.name, []).append(field.value)
    return " ".join(client.post(path, hidden | fields, follow=True).content.decode().split())


@pytest.fixture
def estate():
    store("/id_rsa", "/db.sql", "/old.sql", "/a.log", "https://other.example/b.log")
    store({"url": "/old.sql", "status": "gone"})
    add_target(BASE, owner="Web team")
    Finding.objects.filter(rule_name="database-dump").update(due=1)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "id_rsa db.sql a.log b.log"),
        ({"state": "fixed"}, "old.sql"),
        ({"severity": "low"}, "a.log b.log"),
        ({"min_severity": "high"}, "id_rsa db.sql"),
        ({"rule": "log", "sort": "-opened"}, "b.log a.log"),
        ({"owner": "web TEAM", "sort": "due"}, "db.sql id_rsa a.log"),
        ({"owner": "(none)"}, "b.log"),
        ({"host": "OTHER.example"}, "b.log"),
        ({"overdue": "on", "state": "any"}, "db.sql"),
        ({"q": "extension:sql", "state": "any"}, "db.sql old.sql"),
        ({"q": "severity:low -host:other.example"}, "a.log"),
    ],
)
@pytest.mark.parametrize("few", [0, 100])
def test_page_and_api_filter_alike(estate, client, monkeypatch, filters, expected, few):
    monkeypatch.setattr("search.backends.database._FEW_MATCHES", few)
    rows = client.get(TRACKED, filters).json()["results"]
    assert listed(client, **filters) == expected.split()
    assert [row["url"].rpartition("/")[2] for row in rows] == expected.split()


@pytest.mark.parametrize(
    ("name", "value"),
    [("owner", "Web"), ("rule", "lgo"), ("state", "opn"), ("severity", "x"), ("overdue", "x")],
)
def test_slip_in_a_filter_is_an_error_and_not_an_empty_list(estate, client, name, value):
    assert name in client.get(TRACKED, {name: value}).json()["error"]
    assert name in text(get(client, "/findings", 400, **{name: value}).find_class("problem")[0])


def test_selected_findings_are_dismissed_with_a_reason(estate, member):
    analyst, ids = member("analyst"), [row["id"] for row in tracked(rule="log")]
    assert "Say why" in submit(analyst, "/findings", action="dismiss", id=ids)
    assert "Select some" in submit(analyst, "/findings", action="dismiss", reason="r")
    assert "Say until when" in submit(analyst, "/findings", action="accept", id=ids, reason="r")
    assert "changed: 2." in submit(analyst, "/findings", action="dismiss", id=ids, reason="<Ours>")
    assert states(state="dismissed") == ["a.log dismissed", "b.log dismissed"]
    assert [events(ids[0])[-1][key] for key in ("who", "note")] == ["analyst", "Dismissed: <Ours>"]
    assert "Dismissed: <Ours>" in text(get(analyst, f"/findings/{ids[0]}"))
    assert AuditLogEntry.objects.filter(action="dismissed", who="analyst").count() == 1


@pytest.mark.parametrize("most", [1, 100], ids=["as a job", "at once"])
def test_select_all_takes_every_page_but_nothing_that_came_later(admin_client, monkeypatch, most):
    monkeypatch.setattr("search.findings.triage_views._ROWS_PER_PAGE", 2)
    monkeypatch.setattr("search.findings.triage_views._MOST_DECIDED_WITHOUT_JOB", most)
    store("/1.log", "/2.log", "/3.log", "/db.sql")
    shown = get(admin_client, "/findings", rule="log")
    store("/later.log")
    given = {"scope": "all", "action": "accept", "reason": "r", "until": NEXT_WEEK}
    submit(admin_client, "/findings?rule=log", shown, **given)
    run("worker", "--once")
    assert states(state="open") == ["db.sql open", "later.log open"]


@pytest.mark.parametrize("is_reconciled", [True, False])
@pytest.mark.parametrize("change", [hashes("new"), {"status": "gone"}], ids=["changed", "gone"])
def test_deciding_on_a_file_that_has_changed_claims_no_success(admin_client, change, is_reconciled):
    store({"url": "/db.sql", **hashes("old")})
    card = {"rule": "database-dump", "observation": Observation.objects.get().pk}
    path = Finding.objects.get().get_absolute_url()
    shown, writer = get(admin_client, path), Writer()
    writer.write([record({"url": "/db.sql", **change})])
    if is_reconciled:
        writer.finish()
    assert "changed after you saw" in submit(
        admin_client, path, shown, action="dismiss", reason="r"
    )
    assert admin_client.post("/api/v1/findings/accept", card).status_code == 409
    assert admin_client.post("/api/v1/findings/raise", card).status_code == 409
    assert (
        b"Nothing was done" in admin_client.post("/findings/accept", card, follow=True).getvalue()
    )
    link = f"/findings/file/{card['observation']}?rule=database-dump"
    assert "This file has changed" in text(get(admin_client, link))
    assert "decided" not in kinds()


@pytest.mark.parametrize(
    ("name", "action", "state"),
    [
        ("a.log", "dismiss", "dismissed"),
        ("a.log", "accept", "accepted"),
        (".env", "dismiss", "open"),
        (".env", "accept", "open"),
    ],
)
@pytest.mark.searches
def test_decision_covers_a_growing_log_but_not_new_credentials(admin_client, name, action, state):
    store({"url": f"/{name}", **hashes("1")})
    decide(admin_client, action, reason="r", until=NEXT_WEEK)
    store({"url": f"/{name}", **hashes("12")})
    assert (states(), names("exposure:*")) == ([f"{name} {state}"], [name] * (state == "open"))


def test_dismissed_log_that_grows_during_a_scan_sends_no_alert(admin_client, admin_user):
    store({"url": "/a.log", **hashes("1")})
    decide(admin_client, "dismiss", reason="r")
    saved = SavedSearch.objects.create(user=admin_user, parameters="q=exposure%3Alog", checked=0)
    Writer().write([record({"url": "/a.log", **hashes("12")})])
    run("worker", "--once")
    assert not saved.digests.exists()


def test_dismissed_file_that_goes_is_no_fix_but_an_accepted_one_is(admin_client):
    store("/a.log", "/b.log")
    first, second = (row["id"] for row in tracked())
    decide(admin_client, "dismiss", [first], reason="r")
    decide(admin_client, "accept", [second], reason="r", until=NEXT_WEEK)
    store({"url": "/a.log", "status": "gone"}, {"url": "/b.log", "status": "gone"})
    assert states() == ["a.log dismissed", "b.log fixed"]
    assert decide(admin_client, "reopen") == {"done": 1, "not_applicable": 1}
    assert states() == ["a.log fixed", "b.log fixed"]


@pytest.mark.parametrize(
    "given",
    [
        {"action": "dismiss", "reason": "r"},
        {"action": "accept", "reason": "r", "until": NEXT_WEEK},
        {"action": "changed"},
        {"action": "comment", "reason": "Told them"},
        {"action": "assign", "owner": "data"},
    ],
    ids=lambda given: given["action"],
)
def test_decisions_are_idempotent_permission_checked_and_audited(member, client, given):
    store("/id_rsa")
    Owner.named("Data")
    decide(client, status=401, **given)
    decide(member("viewer"), status=403, **given)
    assert member("curator").get("/findings").status_code == 200
    analyst, entries = member("analyst"), AuditLogEntry.objects.count()
    assert [decide(analyst, **given) for _ in range(2)] == [{"done": 1}, {"unchanged": 1}]
    assert (len(kinds()), AuditLogEntry.objects.count() - entries) == (2, 1)


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"action": "fix"}, "action"),
        ({"action": "accept", "reason": "r", "until": "2020-01-01"}, "until"),
        ({"action": "accept", "reason": "r", "until": "03/04/2099"}, "until"),
        ({"action": "assign", "owner": "Nobody"}, "owner"),
        ({"action": "dismiss", "reason": "r", "ids": [10**9]}, "ids"),
        ({"action": "dismiss", "reason": "r", "filter": {"rlue": "log"}}, "filter"),
    ],
)
def test_bad_decision_names_its_field_and_stores_nothing(admin_client, given, field):
    store("/id_rsa")
    assert decide(admin_client, status=400, **given)["error"].startswith(f"{field}: ")
    assert kinds() == ["opened"]


def test_assigned_owner_holds_against_the_targets(admin_client):
    store("/db.sql")
    Owner.named("Data")
    decide(admin_client, "assign", owner="Data")
    add_target(BASE, owner="Web")
    assert tracked()[0]["owner"] == "Data"
    decide(admin_client, "assign")
    assert tracked()[0]["owner"] == "Web"


def test_pattern_decides_present_and_future_files_until_it_is_deleted(admin_client):
    store("/public/a.log", "/public/db.sql", "/b.log")
    pattern = {"query": "directory:/public/", "rule": "log", "state": "dismissed", "reason": "r"}
    made = [admin_client.post(PATTERNS, pattern).json() for _ in range(2)]
    assert (made[0] == made[1], DecisionPattern.objects.count()) == (True, 1)
    store("/public/later.log")
    assert states(state="dismissed") == ["a.log dismissed", "later.log dismissed"]
    decide(admin_client, "reopen", [tracked(q="later")[0]["id"]])
    store("/public/later.log", "/other.txt")
    assert states(state="dismissed") == ["a.log dismissed"]
    assert "directory:/public/" in text(get(admin_client, "/findings/patterns"))
    assert admin_client.delete(f"{PATTERNS}/{made[0]['id']}").status_code == 204
    assert states(state="dismissed") == []
    for bad, message in (("*", "every file"), ("size:x", "Bad value")):
        assert message in admin_client.post(PATTERNS, pattern | {"query": bad}).json()["error"]


@pytest.mark.searches
def test_any_file_can_be_raised_by_hand_and_is_tracked_like_others(admin_client):
    store({"url": "/payroll.xlsx", **hashes("1")})
    given = {"rule": "sensitive", "observation": Observation.objects.get().pk}
    [link] = get(admin_client).xpath("//a[.='raise']/@href")
    assert get(admin_client, link).xpath("//option[@selected]/@value") == ["sensitive"]
    for _ in range(2):
        assert admin_client.post("/api/v1/findings/raise", given).status_code == 204
    assert ([event["who"] for event in events()], names("severity:high")) == (
        ["admin"],
        ["payroll.xlsx"],
    )
    seen = []
    for change in (hashes("2"), {"status": "gone"}, hashes("3")):
        store({"url": "/payroll.xlsx", **change})
        seen.append(tracked()[0]["state"])
    assert seen == ["open", "fixed", "open"]


@pytest.mark.parametrize("how", ["secret.example", "https://secret.example/x/", "hash"])
@pytest.mark.searches
def test_suppressed_finding_is_nowhere_until_the_suppression_is_lifted(admin_client, how):
    store({"url": "https://secret.example/x/hush.sql", **hashes("s")})
    finding, target = Finding.objects.get(), hashes("s")["md5"] if how == "hash" else how
    run("suppress", target, "--reason", "r")
    assert (tracked(), "hush" in text(get(admin_client, "/findings", state="any"))) == ([], False)
    paths = [f"/findings/{finding.pk}", f"{TRACKED}/{finding.pk}"]
    for path in [*paths, f"/findings/file/{finding.observation_id}"]:
        assert admin_client.get(path).status_code == 404
    decide(admin_client, "comment", [finding.pk], 400, reason="r")
    run("suppress", target, "--lift")
    assert kinds() == ["opened"]
    run("suppress", target, "--reason", "r", "--purge")
    assert not Finding.objects.exists()


def test_list_leaves_out_a_suppressed_finding_that_opens_while_it_is_read(client, monkeypatch):
    store("/db.sql", "https://secret.example/hush.sql")
    run("suppress", "secret.example", "--reason", "r")
    # The hidden findings were listed before this one opened.
    monkeypatch.setattr("search.findings.triage_views.exclude_hidden", lambda rows: rows)
    assert (Finding.objects.count(), listed(client)) == (2, ["db.sql"])
