"""The `targets` command."""

import csv
import io
import json
import sys
from datetime import date

import pytest

from search.models import AuditLogEntry, Target
from search.monitoring.forms import TARGET_FIELDS
from search.monitoring.targets import due
from tests.support.api import audited
from tests.support.findings import tracked
from tests.support.index import BASE, names, run, store
from tests.support.monitoring import add_target
from tests.support.programs import ROOT

pytestmark = [pytest.mark.django_db, pytest.mark.cases_once]

URL = f"{BASE}/pub/"
NEEDED = ("--owner", "Web team", "--authorised-by", "Ada", "--authorised-until", "2999-01-02")


def listed():
    return [json.loads(line) for line in run("targets", "list", "--format=jsonl").out.splitlines()]


@pytest.fixture
def apply(tmp_path):
    def apply(content, *options):
        (tmp_path / "targets").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return run("targets", "apply", tmp_path / "targets", *options)

    return apply


def test_add_is_repeatable_and_an_update_changes_only_what_is_given():
    add = ("targets", "add", URL, *NEEDED, "--also", ".env", "--also", "a/db.sql", "--no-hash")
    assert run(*add) == (0, f"{URL}: added\n", "")
    assert run(*add) == (0, f"{URL}: unchanged\n", "")
    [before] = listed()
    assert (before["also_paths"], before["hashes"]) == ([".env", "a/db.sql"], False)
    assert (before["state"], before["interval_hours"]) == ("never_scanned", 24)

    another_spelling = "HTTPS://Files.Example.org:443/pub"
    assert run("targets", "add", another_spelling, "--rate", "2").out == f"{URL}: updated\n"
    [after] = listed()
    assert after == before | {"rate": 2, "next_scan": after["next_scan"]}
    run("targets", "add", URL, "--also", "", "--rehash-interval-days", "", "--hash")
    [cleared] = listed()
    assert [cleared[key] for key in ("also_paths", "rehash_interval_days", "hashes")] == [
        [],
        None,
        True,
    ]
    log = audited("target")
    assert [action for action, _ in log] == ["added", "changed", "changed"]
    assert log[1][1] == [["Requests a second", "", "2.0"]]
    assert AuditLogEntry.objects.latest("id").who.endswith("(command line)")


def test_every_field_of_the_form_has_an_option(secure):
    options = (
        "--interval-hours 6 --rehash-interval-days 7 --exclude *.iso --also .env --no-hash "
        "--ignore-robots --connections 2 --rate 0.5 --max-depth 0 --max-files 9 --max-megabytes 8 "
        "--max-minutes 5 --username bot --password-variable FILESEARCH_PASSWORD_A --insecure "
        "--no-inspect"
    )
    ran = run("targets", "add", URL, *NEEDED, *options.split(), "--ca-file", secure.certificate)
    assert ran.status == 0
    target, blank = Target.objects.get(), Target()
    assert target.ca_certificate == secure.certificate.read_text().strip()
    set_fields = {name for name in TARGET_FIELDS if getattr(target, name) != getattr(blank, name)}
    page = (ROOT / "docs/automation.md").read_text()
    assert set_fields == set(TARGET_FIELDS)
    assert [name for name in TARGET_FIELDS if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((URL, "--owner", "Web"), "--authorised-by: This field is required"),
        (("ftp://files.example.org/", *NEEDED), "URL: "),
        (("https://ada:made-up@files.example.org/", *NEEDED), "URL: Leave the password out"),
        ((URL, *NEEDED, "--authorised-until", "03/04/2999"), "--authorised-until: "),
        ((URL, *NEEDED, "--interval-hours", "0"), "--interval-hours: "),
        ((URL, *NEEDED, "--rate", "nan"), "--rate: "),
        ((URL, *NEEDED, "--max-files", "9" * 30), "--max-files: "),
        ((URL, *NEEDED, "--also", "../.env"), "--also: "),
        ((URL, *NEEDED, "--username", "bot", "--password-variable", "HOME"), "--password-variable"),
        ((URL, *NEEDED, "--ca-file", __file__), "--ca-file: "),
        ((URL, *NEEDED, "--ca-file", "/no/such/file"), "--ca-file: "),
        (("https://hidden.example/", *NEEDED), "URL: It is suppressed"),
    ],
)
def test_bad_target_names_its_option_and_stores_nothing(arguments, message):
    run("suppress", "hidden.example", "--reason", "Asked")
    ran = run("targets", "add", *arguments)
    assert (ran.status, ran.out, message in ran.err, "made-up" in ran.err) == (2, "", True, False)
    assert (listed(), audited("target")) == ([], [])


def test_new_target_gives_its_owner_to_findings_and_removing_it_keeps_them(rules):
    store("/pub/db.sql")
    run("targets", "add", URL, *NEEDED)
    assert [row["owner"] for row in tracked()] == ["Web team"]
    assert run("targets", "remove", URL.removesuffix("/")).out == f"{URL}: removed\n"
    assert (listed(), names(""), [row["owner"] for row in tracked()]) == ([], ["db.sql"], [None])
    assert audited("target")[-1][0] == "deleted"
    again = run("targets", "remove", URL)
    assert (again.status, "is not a target" in again.err) == (1, True)


@pytest.mark.django_db(transaction=True)
def test_scan_makes_a_target_due_for_a_worker(target, server):
    run("worker", "--once")
    assert ([row["exposed_files"] for row in listed()], due().count()) == ([2], 0)
    server.requests.clear()
    assert [run("targets", "scan", target.url).status for _ in range(2)] == [0, 0]
    assert (list(server.requests), len(audited(target.url))) == ([], 1)
    run("worker", "--once")
    assert target.scans.count() == 2


def test_expired_target_is_stored_with_a_warning_and_is_not_scanned():
    added = run("targets", "add", URL, *NEEDED, "--authorised-until", "2020-01-01")
    assert (added.status, "ended on 2020-01-01" in added.err) == (0, True)
    ran = run("targets", "scan", URL)
    assert (ran.status, "ended on 2020-01-01" in ran.err, due().count()) == (1, True, 0)


def test_list_says_how_many_suppressed_targets_it_leaves_out():
    add_target(URL)
    add_target("https://hidden.example/")
    run("suppress", "hidden.example", "--reason", "Asked")
    ran = run("targets", "list")
    assert [line.split()[-1] for line in ran.out.splitlines()] == ["URL", URL]
    assert "not listed: 1 target" in ran.err


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_list_is_read_back_by_apply(apply, secure, file_format):
    pem = secure.certificate.read_text().strip()
    add_target(URL, owner='=Müller, "IT"', exclusions="*.iso\r\n#old\r\n-x", ca_certificate=pem)
    add_target("https://b.example/a,b/", rehash_interval_days=None, rate=1.0, hashes=False)

    def settings():
        return [{key: row[key] for key in TARGET_FIELDS} for row in listed()]

    before, text = settings(), run("targets", "list", "--format", file_format).out
    assert apply(text) == (0, "Targets: 0 added, 0 updated, 2 unchanged\n", "")
    Target.objects.all().delete()
    assert (apply(text).status, settings()) == (0, before)
    if file_format == "csv":
        assert [row["owner"][0] for row in csv.DictReader(io.StringIO(text))] == ["W", "'"]


@pytest.mark.parametrize(
    "content",
    [
        f"{URL}\n\n# Later\nhttps://b.example/\n{URL}\n",
        f"Our servers\nURL;Hours between scans;Notes\n{URL};24;x\n;;\nhttps://b.example/;;\n",
        f"url\towner\n{URL}\tWeb team\nhttps://b.example/\n".encode("utf-16"),
        f'{{"url": "{URL}", "hashes": true}}\n{{"url": "https://b.example/"}}\n',
    ],
    ids=["urls", "csv", "utf-16", "jsonl"],
)
def test_apply_fills_in_rows_from_the_options(apply, content):
    rehearsal = apply(content, *NEEDED, "--dry-run")
    assert ("2 added" in rehearsal.out, listed(), audited("target")) == (True, [], [])
    assert apply(content, *NEEDED).out.endswith("Targets: 2 added, 0 updated, 0 unchanged\n")
    assert [(row["url"], row["owner"]) for row in listed()] == [
        ("https://b.example/", "Web team"),
        (URL, "Web team"),
    ]


def test_apply_updates_from_standard_input_and_reports_what_it_ignores(monkeypatch):
    add_target(URL, max_files=5, connections=2)
    table = f"url,authorised_until,max_files,connections,colour\n{URL},03/04/2999,(none),,red\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table.encode())))
    ran = run("targets", "apply", "-", "--date-order", "dmy")
    assert (ran.status, 'Ignored the column "colour"' in ran.err) == (0, True)
    target = Target.objects.get()
    assert (target.authorised_until, target.max_files) == (date(2999, 4, 3), None)
    assert target.connections == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{URL}\nnonsense\n", "Line 2, url: "),
        (f"url,hashes\n{URL},yes\nhttps://b.example/,maybe\n", "Line 3, hashes: Give true or"),
        (f"url,owner\n{URL},A\n{URL},B\n", "Line 3, url: Line 2 has it too"),
        (f"url,owner\n{URL},Jones, Ada\n", "line 2 has 3 cells under 2 headings"),
        (f'url,owner\n{URL},"Ada\nhttps://b.example/,Bob\n', "stray or unclosed"),
        (f"url;max_files\n{URL};1.000\n", "thousands or decimals"),
        ("url,owner\n,Ada\n", "Line 2, url: This field is required"),
        (f'{{"url": "{URL}"}}\n[1]\n', "line 2 is not a JSON object"),
        (f'{{"url": "{URL}", "owner": ["A"]}}\n', "Line 1, owner: Give text"),
        ("# Nothing yet\n", "holds no URL"),
        ("nonsense\n" * 25, "And 5 more"),
    ],
)
def test_one_bad_row_stores_nothing(apply, content, message):
    ran = apply(content, *NEEDED)
    assert (ran.status, ran.out, listed()) == (1, "", [])
    assert message in ran.err
