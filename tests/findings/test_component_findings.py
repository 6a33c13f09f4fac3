"""An affected copy is one finding, from its first advisory to its upgrade."""

import shutil

import pytest

from search.findings import reconciler
from search.findings.decisions import Action, Decision, decide
from search.models import Finding, Rule
from tests.support.components import advisory, jar, load, metadata, package_json
from tests.support.findings import tracked
from tests.support.index import names
from tests.support.inspection import ingest_files

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.searches]

LATER = {"modified": "2025-02-01T00:00:00Z"}
VECTOR = [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]


@pytest.fixture
def install(tmp_path):
    def install(version):
        shutil.rmtree(tmp_path / "site", ignore_errors=True)
        files = {f"site/a-{version}.dist-info/METADATA": metadata("a", version)}
        ingest_files(tmp_path, files, "--sync")

    return install


def standing():
    return [(row["state"], row["severity"]) for row in tracked(state="any")]


def events():
    return list(Finding.objects.get().events.order_by("id").values_list("kind", flat=True))


def test_finding_opens_with_an_advisory_and_closes_on_an_upgrade(install):
    install("1.0")
    assert standing() == []
    load(advisory("TEST-1", "PyPI", "a", "1.1", aliases=["CVE-0-1"]))
    assert standing() == [("open", "medium")]
    load(
        advisory("TEST-2", "PyPI", "a", "1.1", aliases=["CVE-0-1"]) | {"severity": VECTOR},
        advisory("TEST-3", "PyPI", "a", "2.0", "LOW"),
    )
    [finding] = tracked()
    assert finding["why"] == "a 1.0 is affected by TEST-2, TEST-3; fixed in 2.0"
    assert finding["component"]["advisories"][0]["aliases"] == ["CVE-0-1", "TEST-1"]
    assert (standing(), names("severity:critical")) == ([("open", "critical")], ["METADATA"])

    install("1.5")
    assert (standing(), names("severity:>low")) == ([("open", "low")], [])
    install("2.0")
    assert (standing(), names("exposure:*")) == ([("fixed", "low")], [])
    assert "now at 2.0" in tracked(state="fixed")[0]["reason"]
    install("1.0")
    reconciler.reconcile_components(None)
    assert events() == ["opened", "moved", "moved", "fixed", "reopened"]


def test_withdrawal_is_no_fix_and_an_older_record_changes_nothing(install):
    install("1.0")
    record = advisory("TEST-1", "PyPI", "a", "1.1", "HIGH")
    load(record)
    assert load(record | LATER | {"withdrawn": LATER["modified"]}) == {"withdrawn": 1}
    assert load(record) == {"unchanged": 1}
    assert (events(), names("severity:high OR vuln:*")) == (["opened", "closed"], [])


def test_each_copy_in_an_archive_has_its_own_finding_and_decision(tmp_path):
    load(
        advisory("TEST-1", "Maven", "g:a", "2", "HIGH"),
        advisory("TEST-2", "Maven", "g:b", "2", "HIGH"),
    )
    ingest_files(tmp_path, {"app.war": jar("g:a:1", "g:b:1")})
    first, second = Finding.objects.order_by("id").values_list("id", flat=True)
    for finding_id, reported in ((first, ["app.war"]), (second, [])):
        decide([finding_id], Decision(Action.DISMISS, "Not reachable"), "analyst")
        assert names("severity:high") == reported
    load(advisory("TEST-3", "Maven", "g:a", "2", "LOW"))
    assert sorted(standing()) == [("dismissed", "high"), ("open", "high")]


def test_declared_copy_ranks_low_and_its_rule_can_be_turned_off(tmp_path):
    load(advisory("TEST-1", "PyPI", "a", "2", "CRITICAL"))
    ingest_files(tmp_path, {"requirements.txt": "a==1\n"})
    assert standing() == [("open", "low")]
    for is_enabled in (False, True):
        Rule.objects.filter(name="declared-vulnerability").update(is_enabled=is_enabled)
        reconciler.catch_up()
    assert events() == ["opened", "closed", "reopened"]


@pytest.mark.parametrize(
    ("content", "options"),
    [(package_json("a", "2.0.0"), ["--no-inspect"]), ("{", []), (package_json("a", "next"), [])],
)
def test_change_to_what_cannot_be_judged_is_no_fix(tmp_path, content, options):
    path = "node_modules/a/package.json"
    load(advisory("TEST-1", "npm", "a", "2.0.0", "HIGH"))
    ingest_files(tmp_path, {path: package_json("a", "1.0.0")})
    ingest_files(tmp_path, {path: content}, *options)
    assert (standing(), names("severity:high")) == ([("open", "high")], ["package.json"])
    ingest_files(tmp_path, {path: package_json("a", "2.0.0")})
    assert standing() == [("fixed", "high")]
