"""Editing rules and deadlines through the API."""

from datetime import datetime, timedelta

import pytest

from search.models import Deadline, Rule
from tests.support.api import Script, audited
from tests.support.findings import states, tracked
from tests.support.index import store

pytestmark = [pytest.mark.django_db, pytest.mark.cases_once]

NEW = {
    "name": "payroll",
    "title": "Payroll",
    "severity": "high",
    "query": "filename:payroll*",
    "reason": "It holds salaries.",
    "fix": "Remove it.",
}


@pytest.fixture
def api():
    store("/payroll.xlsx")
    return Script("curator")


def test_rule_is_added_once_and_its_findings_follow_each_edit(api):
    added = api("POST", "rules", NEW, 201)
    assert added == added | NEW | {"result": "added", "is_enabled": True}
    assert api("POST", "rules", NEW | {"name": "Payroll"})["result"] == "unchanged"
    assert states() == ["payroll.xlsx open"]
    assert api("PATCH", "rules/payroll", api("GET", "rules/payroll"))["result"] == "unchanged"
    assert api("POST", "rules", {"name": "payroll", "severity": "low"})["result"] == "updated"
    assert [row["severity"] for row in tracked()] == ["low"]
    assert api("DELETE", "rules/payroll") == {"warnings": []}
    api("DELETE", "rules/payroll", status=404)
    assert states() == ["payroll.xlsx dismissed"]
    log = audited(Rule._meta.verbose_name)
    assert [action for action, _ in log] == ["added", "changed", "deleted"]
    assert log[1][1] == [["Severity", "high", "low"]]


def test_renaming_and_disabling_warn_about_saved_searches(api, client):
    api("POST", "rules", NEW, 201)
    api("POST", "saved-searches", {"name": "Pay", "q": "exposure:payroll"}, 201)
    renamed = api("PATCH", "rules/payroll", {"name": "salaries"})
    assert (renamed["former_names"], "name it: 1" in renamed["warnings"][0]) == (["payroll"], True)
    assert api("PATCH", "rules/payroll", {"name": "salaries"})["result"] == "unchanged"
    [warning] = api("PATCH", "rules/salaries", {"is_enabled": False})["warnings"]
    assert "1 saved search will fail" in warning
    assert "salaries" in [rule["name"] for rule in api("GET", "rules")]
    assert "salaries" not in [rule["name"] for rule in client.get("/api/v1/rules").json()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"query": "sha265:a"}, "query: Unknown field"),
        ({"query": "*"}, "query: This would report every file"),
        ({"query": "severity:high"}, "query: "),
        ({"severity": 3}, "severity: Give one of"),
        ({"name": "two words"}, "name: "),
        ({"title": None}, "title: "),
        ({"is_enabled": None}, "is_enabled: Give true or false"),
        ({"enabled": False}, '"enabled": There is no such field'),
    ],
)
def test_bad_rule_names_its_field_and_stores_nothing(api, change, message):
    assert api("POST", "rules", NEW | change, 400)["error"].startswith(message)
    assert not Rule.objects.filter(title="Payroll").exists()
    api("POST", "rules", NEW, 201)
    before = api("GET", "rules")
    assert api("PATCH", "rules/payroll", {"fix": "New"} | change, 400)["error"].startswith(message)
    assert api("GET", "rules") == before


def test_deadlines_move_due_dates_all_or_none(api):
    api("POST", "rules", NEW, 201)
    before = api("GET", "deadlines")
    for bad, message in [({"low": -1}, "low: "), ({"low": None}, "low: "), ({"x": 1}, '"x": ')]:
        assert api("PATCH", "deadlines", {"high": 1} | bad, 400)["error"].startswith(message)
    assert api("GET", "deadlines") == before == {"critical": 2, "high": 7, "medium": 30, "low": 90}
    for _ in range(2):
        assert api("PATCH", "deadlines", {"high": 1}) == before | {"high": 1}
    [row] = tracked()
    assert datetime.fromisoformat(row["due"]) - datetime.fromisoformat(row["opened"]) == timedelta(
        1
    )
    assert audited("deadline") == [("changed", [["Days to fix", "7", "1"]])]


def test_only_curators_write(rules):
    before = list(Rule.objects.values()), list(Deadline.objects.values())
    for api in (Script("analyst"), Script("curator", "read")):
        api("POST", "rules", NEW, 403)
        api("POST", "rules", {"name": "log", "is_enabled": False}, 403)
        api("PATCH", "rules/log", {"is_enabled": False}, 403)
        api("DELETE", "rules/log", status=403)
        api("PATCH", "deadlines", {"high": 1}, 403)
    assert (list(Rule.objects.values()), list(Deadline.objects.values())) == before
