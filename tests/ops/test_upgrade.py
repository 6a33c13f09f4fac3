"""What the first release stored opens whole. tests/data/format-1/README.md describes the data."""

import fcntl
import ipaddress
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from django.contrib.auth.models import Group
from django.db import connection

from search.models import Delivery, Finding, Job, Target
from search.monitoring.targets import request_scans
from search.values.compression import zstd
from tests.support.findings import tracked
from tests.support.index import found, names, run
from tests.support.monitoring import standing
from tests.support.programs import MANAGE, ROOT, call
from tests.support.servers import ScriptedServer, file, listing, page

DATA = ROOT / "tests" / "data" / "format-1"
# What a migration corrects on purpose, by table.
CORRECTED = {
    "auth_permission": {"codename", "content_type_id", "name"},
    "django_content_type": {"model"},
    "search_observation": {"first_seen", "last_seen"},
    "search_packagefile": {"version_key"},
    "search_rule": {"query"},  # of built-in rules that no curator has edited
    "search_scan": {"counts"},
}
NOT_IN_BACKUPS = (
    "django_session",
    "search_clusterindex",
    "search_job WHERE task = 'cluster-observations' AND CAST(arguments AS TEXT) LIKE '%[1]%'",
)
# What jobs and findings have taken over. Tests below check that it is carried over.
MOVED = {
    "search_acceptance": {"id", "rule_id", "observation_id", "author_id", "created"},
    "search_check": {"id", "observation_id", "result", "detail", "checked"},
    "search_change": {"id", "follower", "ids"},
    "search_delivery": {"attempts", "due", "leased_until"},
    "search_target": {"lease_holder", "lease_until"},
}


def tables_in(backup):
    """Each table's rows by id, as dicts."""
    tables = {}
    for line in map(json.loads, zstd.decompress(backup.read_bytes()).splitlines()):
        if isinstance(line, dict):
            columns, rows = line.get("columns"), tables.setdefault(line.get("table"), {})
        else:
            rows[line[0]] = dict(zip(columns, line, strict=True))
    del tables[None]
    return tables


def assert_whole(backup):
    old, new = tables_in(DATA / "backup.zst"), tables_in(backup)
    assert [table for table, rows in old.items() if not rows] == []
    # The upgrade works the installations out again, under new ids.
    [before], [after] = (tables.pop("search_installation").values() for tables in (old, new))
    assert (after | {"id": 0}).items() >= (before | {"id": 0}).items()
    for table, rows in old.items():
        for key, row in rows.items():
            moved = CORRECTED.get(table, set()) | MOVED.get(table, set())
            if kept := {column: value for column, value in row.items() if column not in moved}:
                assert new[table][key].items() >= kept.items(), table


def assert_same_records(records, but=()):
    old = [json.loads(line) for line in (DATA / "export.jsonl").read_text().splitlines()]
    assert len(records) == len(old)
    for row in old:
        left_out = {*but, *["first_seen", "last_seen"] * (row["filename"] == "future.log")}
        kept = {key: value for key, value in row.items() if key not in left_out}
        assert any(record.items() >= kept.items() for record in records), row


@pytest.fixture
def restored(process_env):
    assert run("restore", DATA / "backup.zst", "--overwrite").status == 0


def assert_database_is_whole(database, env, backup):
    lines = call(*MANAGE, "search", "status:any", "--format=jsonl", env=env).stdout.splitlines()
    assert_same_records(list(map(json.loads, lines)))
    call(*MANAGE, "backup", backup, env=env)
    assert_whole(backup)
    for rows in NOT_IN_BACKUPS:
        assert database.execute(f"SELECT count(*) FROM {rows}").fetchone() == (1,), rows


@pytest.mark.once
def test_embedded_database_migrates_itself(fresh, tmp_path):
    (home := Path(fresh["FILESEARCH_HOME"])).mkdir()
    (home / "index.sqlite3").write_bytes(zstd.decompress((DATA / "index.sqlite3.zst").read_bytes()))
    with closing(sqlite3.connect(home / "index.sqlite3")) as database:
        assert_database_is_whole(database, fresh, tmp_path / "backup")


@pytest.mark.postgresql_only
def test_postgresql_database_is_migrated(process_env, tmp_path):
    connection.cursor().execute("CREATE DATABASE first_release")
    url = process_env["DATABASE_URL"].rpartition("/")[0] + "/first_release"
    env = process_env | {"DATABASE_URL": url}
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(zstd.decompress((DATA / "postgresql.sql.zst").read_bytes()))
        database.execute("RESET search_path")
        migrated = call(*MANAGE, "migrate", env=env)
        assert (migrated.returncode, migrated.stderr) == (0, "")
        assert_database_is_whole(database, env, tmp_path / "backup")


def test_backup_is_restored_and_migrated(restored, tmp_path):
    assert_same_records(found())
    assert names("last_seen:>2090-01-01") == []
    assert names("component:*") == ["METADATA"]
    run("backup", tmp_path / "backup")
    assert_whole(tmp_path / "backup")


def test_acceptances_checks_and_owners_become_findings_and_rows(restored):
    old = tables_in(DATA / "backup.zst")
    for row in old["search_acceptance"].values():
        finding = Finding.objects.get(rule=row["rule_id"], observation=row["observation_id"])
        decided = finding.events.get(kind="decided")
        assert (finding.state, decided.time) == ("accepted", row["created"])
        assert decided.who == old["auth_user"][row["author_id"]]["username"]
    for row in old["search_check"].values():
        finding = Finding.objects.get(observation=row["observation_id"])
        assert (finding.check_result, finding.check_detail, finding.checked) == (
            row["result"],
            row["detail"],
            row["checked"],
        )
        assert (finding.state == "fixed") == (row["result"] == "fixed")
    owners = {row["owner"] for row in old["search_target"].values()}
    assert set(Target.objects.values_list("owned_by__name", flat=True)) == owners
    assert sorted(row["url"] for row in tracked(state="open")) == sorted(
        row["url"] for row in found("exposure:*")
    )
    analyst = Group.objects.get(name="analyst").permissions.filter(content_type__model="finding")
    assert sorted(analyst.values_list("codename", flat=True)) == ["add_acceptance", "add_check"]


def test_waiting_work_becomes_jobs(process_env, monkeypatch):
    # That would do some of the work at once.
    monkeypatch.setattr("search.findings.upgrade.upgrade_findings", lambda: None)
    run("restore", DATA / "backup.zst", "--overwrite")
    old = tables_in(DATA / "backup.zst")
    events = [(row["follower"], {"ids": row["ids"]}) for row in old["search_change"].values()]
    assert set(map(str, events)) <= set(map(str, Job.objects.values_list("task", "arguments")))
    for row in old["search_delivery"].values():
        job = Job.objects.filter(task=row["channel"], key=row["id"]).first()
        assert (job and (job.attempts, job.run_after.timestamp())) == (
            row["due"] and (row["attempts"], row["due"])
        )
        assert Delivery.objects.get(id=row["id"]).state == ("waiting" if row["due"] else "sent")


def test_export_is_imported(db):
    assert ", 0 rejected" in run("ingest", DATA / "export.jsonl").out
    assert_same_records(found(), but=["packages", "expected_sha256"])


@pytest.fixture
def old_server():
    # Its address is in the data, so test runs side by side take turns.
    with open(Path(tempfile.gettempdir()) / "filesearch-format-1.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with ScriptedServer(address=("127.0.0.77", 28477)) as server:
            yield server


def test_monitoring_goes_on_from_the_old_scans(restored, old_server, settings, client):
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.77")]
    scanned, mistyped = Target.objects.order_by("id")
    assert [standing(client, t)[0] for t in (scanned, mistyped)] == ["exposing", "no_listing"]
    old_server.routes = {
        "/srv/": listing("fixed.sql", "same.txt"),
        "/srv/fixed.sql": page("", 403),
        "/srv/same.txt": file(b"s"),
        "/srv/backup/": listing("db-26.sql"),
        "/srv/backup/db-26.sql": file(b"26"),
    }
    request_scans(Target.objects.all())
    run("worker", "--once")
    changes = ["added db-26.sql", "gone db-25.sql", "refused fixed.sql"]
    assert standing(client, scanned) == ("exposing", changes)
    assert names("extension:sql") == ["db-26.sql"]
