"""Rules from FILESEARCH_SECRET_RULES."""

import pytest

from search.ops.checks import check_settings
from tests.support.index import BASE, found, names
from tests.support.inspection import ingest_files, made_up, write_files
from tests.support.programs import MANAGE, call

pytestmark = pytest.mark.once

RULE = """rules:
  - id: acme.badge
    name: Acme's badge number
    confidence: medium
    pattern: '{}'
"""


@pytest.mark.slow
def test_new_rule_is_applied_to_files_that_were_inspected_before(rules, tmp_path, settings):
    files = {"notes.txt": f"Show\nbadge_{made_up(length=12)} at the door.\n"}
    ingest_files(tmp_path / "site", files)
    assert names("secret:*") == []
    (tmp_path / "ours.yml").write_text(RULE.format(r"\b(badge_[A-Za-z0-9]{12})\b"))
    settings.SECRET_RULES = [str(tmp_path / "ours.yml")]
    ingest_files(tmp_path / "site", files)
    [row] = found("secret:acme.badge severity:critical")
    assert row["secrets"] == [{"kind": "acme.badge", "line": 2, "member": None}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("rules: [", "line"),
        ("rules: []", "no rules"),
        ("rules:\n  - {id: a, name: b}", 'rule 1 needs text under the key "pattern"'),
        (RULE.format("(badge"), "acme.badge"),
    ],
)
def test_bad_file_is_named_with_its_cause(tmp_path, settings, content, cause):
    write_files(tmp_path, {"ours.yml": content} if content else {})
    settings.SECRET_RULES = [str(tmp_path / "ours.yml")]
    [error] = (each.msg for each in check_settings() if each.id == "search.E004")
    assert error.startswith(f"FILESEARCH_SECRET_RULES: {tmp_path / 'ours.yml'}: ")
    assert cause in error


def test_import_with_a_bad_file_stops_before_it_stores_anything(process_env, tmp_path):
    write_files(tmp_path, {"ours.yml": RULE.format("(badge")})
    env = process_env | {"FILESEARCH_SECRET_RULES": str(tmp_path / "ours.yml")}
    ran = call(*MANAGE, "ingest", tmp_path, "--base-url", BASE, env=env)
    assert (ran.returncode, "ours.yml" in ran.stderr, "Traceback" in ran.stderr) == (1, True, False)
    assert found() == []
