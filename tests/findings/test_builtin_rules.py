"""An upgrade adds and updates built-in rules, and leaves what a curator did as it is."""

import json
import tomllib

import pytest
from django.contrib.auth.models import Group
from django.forms import model_to_dict

from search.accounts.roles import PERMISSIONS
from search.apps import built_ins_are_outdated
from search.db.schema import ensure_schema
from search.findings import builtin_rules
from search.findings.rule_edits import RULE_FIELDS
from search.models import Rule
from search.ops.backup import has_data
from tests.support.index import names, run, store
from tests.support.pages import get, text
from tests.support.programs import ROOT

pytestmark = pytest.mark.usefixtures("rules")

SHIPPED = tomllib.loads(builtin_rules.RULES_FILE.read_text())
PARTS = SHIPPED.pop("parts")
NEW = {"title": "New", "severity": "high", "query": "extension:new", "reason": "r", "fix": "f"}


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Swap in a later release's data file, in which every rule has the given fix."""

    def write(fix, **entries):
        rules = {name: entry | {"fix": fix} for name, entry in (SHIPPED | entries).items()}
        rules["parts"] = PARTS
        lines = [f"{n}.{k} = {json.dumps(v)}" for n in rules for k, v in rules[n].items()]
        (tmp_path / "rules.toml").write_text("\n".join(lines))
        monkeypatch.setattr(builtin_rules, "RULES_FILE", tmp_path / "rules.toml")

    return write


def names_with(**fields):
    return set(Rule.objects.filter(**fields).values_list("name", flat=True))


def curate():
    """Change a rule in each way that a curator can. Return those rules."""
    Rule.objects.filter(name="backup").update(severity=4)
    Rule.objects.filter(name="log").update(is_enabled=False)
    Rule.objects.filter(name="credentials").update(name="logins")
    Rule.objects.filter(name="environment").delete()
    Rule.objects.create(**NEW | {"name": "taken", "severity": 1, "query": "ours"})
    return list(
        Rule.objects.filter(name__in=["backup", "log", "logins", "taken"]).values(*RULE_FIELDS)
    )


def test_new_database_has_every_rule_and_counts_as_empty():
    assert (names_with(), has_data()) == (set(SHIPPED), False)
    assert "rule" not in run("migrate").out


def test_each_upgrade_adds_and_updates_all_but_what_a_curator_changed(ship):
    curated, key_id = curate(), Rule.objects.get(name="private-key").pk
    untouched = {*SHIPPED, "new"} - {"backup", "log", "credentials", "environment"}
    for fix, done in [("second", "Added the rule new"), ("third", "Updated the rule new")]:
        ship(fix, new=NEW, taken=NEW)
        output = run("migrate").out
        assert (done in output, "Kept your rule taken" in output) == (True, True)
        assert "\n\n" not in output
        assert names_with(fix=fix) == untouched
        assert list(Rule.objects.exclude(fix=fix).values(*RULE_FIELDS)) == curated
    assert Rule.objects.get(name="private-key").pk == key_id
    store("/a.new")
    assert names("exposure:new") == ["a.new"]


def test_rule_that_an_upgrade_added_stays_deleted(ship):
    ship("second", new=NEW)
    run("migrate")
    Rule.objects.get(name="new").delete()
    ship("third", new=NEW)
    run("migrate")
    assert names_with() == names_with(fix="third") == set(SHIPPED)


@pytest.mark.once
def test_embedded_database_upgrades_itself_when_only_rules_or_permissions_changed(
    transactional_db, ship, monkeypatch
):
    assert not built_ins_are_outdated()
    ship("second")
    ensure_schema(built_ins_are_outdated)
    assert names_with(fix="second") == set(SHIPPED)
    monkeypatch.setitem(PERMISSIONS, "viewer", ["view_token"])
    ensure_schema(built_ins_are_outdated)
    assert Group.objects.get(name="viewer").permissions.get().codename == "view_token"
    assert not built_ins_are_outdated()


def test_release_can_retire_a_rule(ship):
    ship("second", log=SHIPPED["log"] | {"is_enabled": False})
    run("migrate")
    assert "log" in names_with(is_enabled=False, fix="second")


@pytest.mark.slow
def test_first_releases_curation_survives_upgrades_and_backups(process_env, ship, tmp_path):
    untouched = {*SHIPPED, "new"} - {"backup", "log", "environment"}
    backup = ROOT / "tests" / "data" / "format-1" / "backup.zst"
    for fix in ("second", "third"):
        ship(fix, new=NEW)
        assert run("restore", backup, "--overwrite").status == 0
        assert names_with(fix=fix) == untouched
        assert names_with(name__in=SHIPPED) - untouched == {"backup", "log"}
        assert "log" in names_with(is_enabled=False)
        run("backup", backup := tmp_path / fix)


def test_every_rule_is_valid_and_saving_it_unchanged_is_no_edit(admin_client, ship):
    for rule in Rule.objects.all():
        form = {name: value for name, value in model_to_dict(rule).items() if value is not False}
        assert admin_client.post(f"/admin/search/rule/{rule.pk}/change/", form).status_code == 302
    ship("second")
    run("migrate")
    assert names_with(fix="second") == set(SHIPPED)


def test_admin_shows_where_a_rule_differs_from_the_built_in_one(admin_client):
    curate()
    rows = get(admin_client, "/admin/search/rule/").xpath("//tr[td[@class='field-origin']]")
    origins = {text(row.find_class("field-title")[0]): text(row[-2]) for row in rows}
    assert [
        origins[rule["title"]] for rule in (SHIPPED["private-key"], SHIPPED["backup"], NEW)
    ] == [
        "built in",
        "differs from the built-in rule",
        "your own",
    ]
    page = get(admin_client, f"/admin/search/rule/{Rule.objects.get(name='backup').pk}/change/")
    assert text(page.find_class("readonly")[0]) == f"severity: {SHIPPED['backup']['severity']}"
