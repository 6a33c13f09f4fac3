"""What a first inspection, and the upgrade that brings inspections, do to findings."""

import pytest

from search.findings import reconciler
from search.findings.builtin_rules import install_rules
from search.findings.upgrade import upgrade_findings
from search.models import BuiltInRule, Estate, FindingDigest, Rule
from search.owners.digests import send_if_due
from search.values.inspection import Evidence
from tests.support.findings import decide, kinds, states, tracked
from tests.support.index import hashes, names, store
from tests.support.inspected import put, put_uninspected, secret
from tests.support.pages import get, text

pytestmark = pytest.mark.usefixtures("rules")


def by_rule():
    return {row["rule"]: row for row in tracked()}


def test_file_that_turns_out_harmless_is_closed_and_is_no_fix(client):
    put_uninspected("/.env", "empty")
    put("/.env", content="empty")
    row = by_rule()["credentials"]
    assert (row["state"], kinds(row["id"])) == ("dismissed", ["opened", "cleared"])
    assert row["reason"].startswith(
        "An inspection found no secret or data in it. It is reported as"
    )
    assert row["reason"].endswith("that is not a fix.")
    assert "closed by an inspection" in text(get(client, f"/findings/{row['id']}"))
    total = client.get("/api/v1/findings/summary").json()["total"]
    assert (total["fixed"], total["dismissed"]) == (0, 1)
    estate = Estate.objects.update_or_create(pk=1, defaults={"email": "a@example.org"})[0]
    Estate.objects.update(next_digest=1)
    send_if_due(estate)
    assert list(FindingDigest.objects.get().sections) == ["new"]

    put("/.env", secret("a"))
    assert kinds(row["id"]) == ["opened", "cleared", "reopened"]


def test_harmless_file_that_gains_a_secret_is_no_fix():
    put("/.env", content="empty")
    put("/.env", secret("a"))
    rows = by_rule()
    assert (rows["settings-or-schema"]["state"], rows["credentials"]["state"]) == (
        "dismissed",
        "open",
    )
    assert "changed for the worse" in rows["settings-or-schema"]["reason"]
    put("/.env", content="empty again")
    rows = by_rule()
    assert (rows["settings-or-schema"]["state"], rows["credentials"]["state"]) == (
        "open",
        "removed",
    )


def test_file_that_belongs_under_another_rule_says_so():
    put_uninspected("/server.key", "rows")
    put("/server.key", Evidence("database-rows"), content="rows")
    rows = by_rule()
    assert (rows["private-key"]["state"], rows["database-dump"]["state"]) == ("dismissed", "open")
    assert "It is reported as “Database or dump” (high)." in rows["private-key"]["reason"]


def test_inspection_that_confirms_a_name_changes_nothing():
    put_uninspected("/.env", "real")
    put("/.env", secret("a"), content="real")
    assert kinds() == ["opened"]


def test_renamed_file_is_cleared_too():
    put_uninspected("/slides.key", "slides")
    store({"url": "/slides.bin", **hashes("slides")}, {"url": "/slides.key", "status": "gone"})
    put("/slides.bin", content="slides")
    assert (kinds(), names("exposure:private-key")) == (["opened", "moved", "cleared"], [])


def test_harmless_content_does_not_clear_what_the_url_served_before():
    put("/.env", secret("a"))
    put_uninspected("/.env", "emptied")
    put("/.env", content="emptied")
    assert by_rule()["credentials"]["state"] == "removed"


def test_finding_stays_open_until_new_content_has_been_inspected():
    put("/config.js", secret("a"))
    for content in ("edited", "edited again"):
        put_uninspected("/config.js", content)
        assert (kinds(), names("exposure:credentials")) == (["opened"], ["config.js"])
    assert "has not been inspected" in by_rule()["credentials"]["why"]
    put("/config.js", content="edited again")
    assert (kinds(), names("exposure:credentials")) == (["opened", "removed"], [])


def test_upgrade_to_rules_that_go_by_content_closes_and_doubles_nothing(admin_client):
    by_name = {
        "private-key": "extension:key known:false -size:0",
        "credentials": "filename:(*.env .npmrc*) known:false -size:0",
        "database-dump": "extension:sql known:false -size:0",
    }
    for model in (Rule, BuiltInRule):
        model.objects.exclude(name__in=by_name).delete()
    for shipped in BuiltInRule.objects.all():
        shipped.definition["query"] = by_name[shipped.name]
        shipped.save()
        Rule.objects.filter(name=shipped.name).update(query=by_name[shipped.name])
    reconciler.apply_edits()
    paths = ["/a.key", "/.env", "/db.sql", "/vendor/b.key", "/site-packages/c.sql"]
    paths += ["/node_modules/x/.env", "/node_modules/x/.npmrc", "/vendor/test.key"]
    store(*({"url": path, "size": 9, **hashes(path)} for path in paths))
    decide(admin_client, "dismiss", [tracked(q="test.key")[0]["id"]], reason="For tests")
    before = [(row["id"], row["url"], row["state"]) for row in tracked()]
    assert len(before) == len(paths)

    list(install_rules())
    upgrade_findings()
    reconciler.catch_up()
    assert [(row["id"], row["url"], row["state"]) for row in tracked()] == before
    assert states(rule="dependency-secret", severity="low", q="b.key") == ["b.key open"]
