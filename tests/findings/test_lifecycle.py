"""How a finding opens, ends, moves and reopens."""

from datetime import timedelta

import pytest
from django.utils.timezone import localdate
from hypothesis import given, settings
from hypothesis import strategies as st

from search.findings import ledger, reconciler
from search.models import Finding, FindingEvent, Host, Observation, Rule, SavedSearch, Target
from search.store.deleting import delete_hosts
from search.store.writer import Writer
from search.values.times import DAY_SECONDS
from tests.support.findings import decide, events, kinds, states, tracked
from tests.support.index import BASE, found, hashes, names, record, run, store
from tests.support.monitoring import add_target
from tests.support.pages import get, text
from tests.support.servers import file, listing, page

pytestmark = pytest.mark.usefixtures("rules")
with_server = pytest.mark.django_db(transaction=True)


@pytest.fixture(params=[2000, 0], ids=["few files", "many files"])
def either_plan(request, monkeypatch):
    monkeypatch.setattr(reconciler, "_FEW_FILES", request.param)


def put(path, content):
    store({"url": path, "size": len(content), **hashes(content)})


def remove(*paths):
    store(*({"url": path, "status": "gone"} for path in paths))


def edit_rule(client, name, /, **changes):
    rule = Rule.objects.get(name=name)
    form = {f: getattr(rule, f) for f in ("title", "name", "severity", "query", "reason", "fix")}
    form = {"is_enabled": True, "is_about_credentials": rule.is_about_credentials} | form | changes
    path = f"/admin/search/rule/{rule.pk}/change/"
    return client.post(path, {k: v for k, v in form.items() if v}, follow=True).content.decode()


@with_server
def test_finding_that_a_scan_sees_gone_is_fixed_with_its_evidence(scan, client):
    scan()
    scan({"/pub/": listing("sub/"), "/pub/a.sql": page("", 404)})
    gone, _ = sorted(tracked(), key=lambda row: row["url"])
    assert (gone["state"], gone["owner"], gone["closed"] >= gone["opened"]) == (
        "fixed",
        "Web team",
        True,
    )
    assert gone["reason"].startswith("Its URL answers that there is no such file. Scan ")
    [section] = client.get("/api/v1/hosts/127.0.0.1/report").json()["findings"]
    checks = [row["check"] and row["check"]["checked"] for row in section["evidence"]]
    assert (section["count"], checks) == (1, [gone["closed"], None])
    [row] = client.get("/api/v1/findings", {"q": "status:gone"}).json()["results"]
    assert row["exposures"] == [{"name": "database-dump", "severity": "high"}]


@with_server
def test_renamed_key_keeps_its_finding_until_its_bytes_are_gone(scan, check, admin_client):
    scan({"/pub/": listing("server.key"), "/pub/server.key": file(b"key")})
    moved = {"/pub/": listing("server.txt"), "/pub/server.txt": file(b"key")}
    assert check({**moved, "/pub/server.key": page("", 404)}) == {"server.key": "fixed"}
    assert states() == ["server.key removed"]
    scan()
    assert (states(), names("exposure:private-key")) == (["server.txt open"], ["server.txt"])
    assert check() == {"server.txt": "reachable"}
    check({"/pub/server.txt": page("", 403)})
    decide(admin_client, "changed", reason="New key")
    assert states() == ["server.txt fixed"]
    assert kinds() == [
        *("opened", "checked", "removed", "moved", "reopened", "checked"),
        *("checked", "removed", "changed", "fixed"),
    ]
    assert [event["who"] for event in events()][:3] == ["", "admin", ""]


@with_server
def test_file_that_has_only_ever_been_refused_has_no_finding(scan):
    scan({"/pub/a.sql": page("", 403)})
    assert states() == ["b.sql open"]


@pytest.mark.parametrize("content", ["dump", "another dump"])
def test_dump_that_comes_back_reopens_the_same_finding(either_plan, content):
    put("/db.sql", "dump")
    remove("/db.sql")
    put("/db.sql", content)
    [row] = tracked()
    assert (row["state"], row["reopened"], row["closed"]) == ("open", 1, None)
    assert kinds() == ["opened", "fixed", "reopened"]


@pytest.mark.parametrize("new_name", ["server.txt", "other.key"])
@pytest.mark.parametrize("batch_size", [1, 4000])
def test_move_within_one_import_is_one_finding(either_plan, monkeypatch, new_name, batch_size):
    monkeypatch.setattr(reconciler, "BATCH_SIZE", batch_size)
    put("/server.key", "key")
    store({"url": f"/{new_name}", **hashes("key")}, {"url": "/server.key", "status": "gone"})
    assert (states(), kinds()) == ([f"{new_name} open"], ["opened", "moved"])
    assert [event["url"] for event in events()] == [f"{BASE}/server.key", f"{BASE}/{new_name}"]


def test_finding_follows_each_copy_in_turn_but_not_to_another_host():
    for path in ("/db.sql", "/a.txt", "/b.txt", "https://other.example/c.txt"):
        put(path, "dump")
    seen = []
    for path in ("/db.sql", "/a.txt"):
        remove(path)
        seen += states()
    put("/b.txt", "harmless")
    assert [*seen, *states()] == ["a.txt open", "b.txt open", "b.txt fixed"]


def test_copy_with_its_own_finding_is_not_taken_twice():
    put("/a.sql", "dump")
    put("/b.sql", "dump")
    remove("/a.sql")
    put("/other.txt", "x")
    assert states() == ["a.sql fixed", "b.sql open"]
    assert "still served at a URL that has its own finding" in tracked()[0]["reason"]


def test_old_key_that_is_kept_under_another_name_gets_its_own_finding():
    put("/server.key", "old")
    store({"url": "/server.txt", **hashes("old")}, {"url": "/server.key", **hashes("new")})
    assert states() == ["server.key open", "server.txt open"]


def test_emptied_credential_file_is_removed_and_follows_no_other_empty_file():
    put("/.env", "A=1")
    put("/empty.txt", "")
    put("/.env", "")
    assert states() == [".env removed"]


@pytest.mark.parametrize(("later", "state"), [("old", "fixed"), ("new", "removed")])
def test_credential_that_was_changed_first_counts_only_for_that_content(admin_client, later, state):
    put("/id_rsa", "old")
    assert decide(admin_client, "changed") == {"done": 1}
    put("/id_rsa", later)
    assert states() == ["id_rsa open"]
    remove("/id_rsa")
    assert states() == [f"id_rsa {state}"]


def test_altered_library_file_is_a_finding():
    run("demo")
    altered = [row["url"] for row in found("altered:true")]
    assert altered
    assert sorted(row["url"] for row in tracked(rule="altered", state="open")) == sorted(altered)


def test_stock_file_of_an_unfinished_import_opens_no_finding():
    run("demo")
    [stock] = found("path:gunicorn/config.py host:example.org")
    Writer().write([record({"url": "/test.key", "sha256": stock["sha256"]}), record("/mine.key")])
    reconciler.reconcile_hosts([Host.objects.get(name="files.example.org").pk])
    assert states(host="files.example.org") == ["mine.key open"]


@pytest.mark.parametrize("edit", [{"query": "extension:dump"}, {"is_enabled": False}])
def test_edited_rule_closes_its_findings_but_fixes_none(admin_client, either_plan, edit):
    put("/db.sql", "dump")
    query = Rule.objects.get(name="database-dump").query
    edit_rule(admin_client, "database-dump", **edit)
    assert (states(), kinds()) == (["db.sql dismissed"], ["opened", "closed"])
    assert "That is not a fix" in tracked()[0]["reason"]
    edit_rule(admin_client, "database-dump", query=query)
    assert states() == ["db.sql open"]


def test_deleted_rule_leaves_the_history(admin_client):
    store("/a.sql", "/b.sql")
    remove("/a.sql")
    Rule.objects.filter(name="database-dump").delete()
    run("worker", "--once")
    assert states(rule="database-dump") == ["a.sql fixed", "b.sql dismissed"]
    assert "database-dump" in text(get(admin_client, f"/findings/{tracked()[1]['id']}"))


def test_decision_outlasts_a_disabled_rule(admin_client):
    store("/a.log")
    decide(admin_client, "dismiss", reason="Public")
    edit_rule(admin_client, "log", is_enabled=False)
    edit_rule(admin_client, "log")
    assert [row["reason"] for row in tracked(state="dismissed")] == ["Public"]


def test_renamed_rule_keeps_its_findings_and_old_searches(admin_client, admin_user):
    store("/a.log")
    SavedSearch.objects.create(user=admin_user, parameters="q=exposure%3Alog")
    assert "name it: 1." in edit_rule(admin_client, "log", name="journal", severity=4)
    assert names("exposure:log") == names("exposure:journal") == ["a.log"]
    [row] = tracked(rule="log")
    assert (row["rule"], row["severity"], kinds()) == ("journal", "critical", ["opened"])
    finding = Finding.objects.get()
    assert finding.due - finding.opened == 2 * DAY_SECONDS
    assert "1 saved search will fail" in edit_rule(admin_client, "journal", is_enabled=False)


def test_rule_on_a_tag_is_followed_without_a_write(admin_client):
    store("/plain")
    Rule.objects.create(name="tagged", severity=3, query="tag:bad")
    run("worker", "--once")
    admin_client.post("/api/v1/notes", {"subject": "files.example.org", "tag": "bad"})
    run("worker", "--once")
    assert states() == ["plain open"]


def test_staff_set_the_days_to_fix(admin_client):
    store("/db.sql")
    Finding.objects.update(last_opened=Finding.objects.get().opened - 3 * DAY_SECONDS)
    assert states(overdue="true") == []
    deadline = ledger.Deadline.objects.get_or_create({"days": 7}, severity=3)[0]
    admin_client.post(f"/admin/search/deadline/{deadline.pk}/change/", {"days": 1})
    assert states(overdue="true") == ["db.sql open"]


def test_owner_is_that_of_the_closest_target_and_follows_it():
    store("/a.sql", "/sub/b.sql", "/sub/c.sql")

    def owners():
        return [row["owner"] for row in sorted(tracked(), key=lambda row: row["url"])]

    assert owners() == [None] * 3
    outer, inner = add_target(BASE, owner="Web"), add_target(f"{BASE}/sub/", owner="Data")
    add_target(f"{BASE}:8443/", owner="Other port")
    assert owners() == ["Web", "Data", "Data"]
    assert (len(tracked(target=outer.pk)), len(tracked(owner="DATA"))) == (3, 2)
    remove("/sub/c.sql")
    Target.objects.filter(pk=inner.pk).delete()
    assert owners() == ["Web", "Web", "Data"]


def test_crash_in_the_reconciler_neither_loses_nor_doubles_an_event(monkeypatch):
    monkeypatch.setattr(reconciler, "BATCH_SIZE", 1)
    save, turns = ledger.Ledger.save, iter([False, True])

    def crash_after_saving(self):
        save(self)
        if next(turns, False):
            raise KeyboardInterrupt

    monkeypatch.setattr(ledger.Ledger, "save", crash_after_saving)
    with pytest.raises(KeyboardInterrupt):
        store("/a.sql", "/b.sql", "/c.sql")
    assert states() == ["a.sql open"]
    run("worker", "--once")
    assert list(FindingEvent.objects.values_list("kind", flat=True)) == ["opened"] * 3


def test_pruning_keeps_what_is_still_to_do():
    store(*({"url": path, "last_seen": "2020-01-01"} for path in ("/id_rsa", "/db.sql")))
    store(
        *({"url": p, "status": "gone", "last_seen": "2020-01-02"} for p in ("/id_rsa", "/db.sql"))
    )
    run("prune", "--days", 30)
    assert states() == ["id_rsa removed", "db.sql fixed"]
    Finding.objects.exclude(closed=None).update(closed=1)
    run("prune", "--days", 30)
    assert states() == ["id_rsa removed"]


def test_acceptance_ends_on_its_date(admin_client, monkeypatch):
    store("/db.sql")
    decide(admin_client, "accept", reason="Migration", until=str(localdate()))
    run("worker", "--once")
    assert (states(), names("exposure:*")) == (["db.sql accepted"], [])
    Finding.objects.update(accepted_until=localdate() - timedelta(1))
    assert names("exposure:*") == ["db.sql"]
    run("worker", "--once")
    assert (states(), kinds()) == (["db.sql open"], ["opened", "decided", "reopened"])


_writes = st.tuples(st.sampled_from(["/a.sql", "/b.sql", "/c.txt"]), st.sampled_from("xy-"))


@settings(max_examples=15)
@given(st.lists(st.lists(_writes, min_size=1, max_size=3, unique_by=lambda w: w[0]), max_size=5))
def test_every_served_match_has_one_open_finding_whatever_the_order(db, imports):
    delete_hosts(Host.objects.all())
    for writes in imports:
        gone = {"status": "gone"}
        store(*({"url": path, **(gone if c == "-" else hashes(c))} for path, c in writes))
        served = {row["filename"] for row in found("")}
        opened = [line.split()[0] for line in states(state="open")]
        assert len(opened) == len(set(opened))
        assert served - {"c.txt"} <= set(opened) <= served
    before = FindingEvent.objects.count()
    reconciler.reconcile_hosts(set(Observation.objects.values_list("host", flat=True)))
    assert FindingEvent.objects.count() == before
