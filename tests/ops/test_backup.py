import json
import os
import sqlite3
from contextlib import closing

import pytest
from django.contrib.auth.models import User

from search.accounts.tokens import make_token
from search.findings import reconciler
from search.models import AuditLogEntry, Rule, Target
from search.ops.backup import back_up
from search.values.compression import zstd
from tests.support.index import found, names, run, store
from tests.support.monitoring import add_target
from tests.support.programs import MANAGE, call


@pytest.fixture
def backup(process_env, tmp_path):
    store("/backed-up")
    assert run("backup", tmp_path / "backup").status == 0
    return tmp_path / "backup"


def contents(path):
    """Return each table's rows, without the audit log entry that a restore adds."""
    tables = {}
    for line in map(json.loads, zstd.decompress(path.read_bytes()).splitlines()):
        if isinstance(line, dict):
            rows = tables.setdefault(line.get("table"), [])
        elif "restored" not in line:
            rows.append(line)
    return tables


def test_all_data_survives_a_round_trip_through_sqlite(
    process_env, rules, member, fresh, tmp_path, client
):
    run("demo")
    store({"url": "/caf%E9%00", "size": 2**62}, "https://hush.example/a")
    member("curator")
    token = make_token(User.objects.get(), "a", "full")
    run("suppress", "hush.example", "--reason", "Asked to")
    Rule.objects.filter(name="log").delete()
    reconciler.catch_up()
    first, second, third = (tmp_path / name for name in "abc")
    before = found()
    run("backup", first)
    assert (first.stat().st_mode & 0o077, "django_session" in contents(first)) == (0, False)
    assert call(*MANAGE, "restore", first, env=fresh).returncode == 0
    assert call(*MANAGE, "backup", second, env=fresh).returncode == 0

    store("/meanwhile")
    refused = run("restore", second)
    assert (refused.status, "--overwrite" in refused.err, names("meanwhile")) == (
        2,
        True,
        ["meanwhile"],
    )
    assert run("restore", second, "--overwrite").status == 0
    run("backup", third)
    assert contents(first) == contents(third)
    assert (found(), AuditLogEntry.objects.latest("id").action) == (before, "restored")
    assert client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    store("/afterwards")
    assert names("afterwards OR deploy.sh") == ["afterwards", *["deploy.sh"] * 3]


def test_backup_is_a_snapshot_and_blocks_no_writer(process_env, tmp_path):
    store("/before")
    writes = []

    def write_meanwhile(rows):
        if not writes:
            row = '{"url": "https://other.example/meanwhile"}'
            writes.append(call(*MANAGE, "ingest", "-", env=process_env, input=row, timeout=50))

    back_up(tmp_path / "backup", write_meanwhile)
    assert names("") == ["before", "meanwhile"]
    run("restore", tmp_path / "backup", "--overwrite")
    assert names("") == ["before"]


@pytest.mark.once
def test_draft_of_a_killed_backup_is_deleted_by_the_next(process_env, tmp_path):
    store("/a")
    killed = (
        "import os, pathlib; from search.ops.backup import back_up; "
        f"back_up(pathlib.Path('{tmp_path}/monday'), lambda rows: os.kill(os.getpid(), 9))"
    )
    assert call(*MANAGE, "shell", "-c", killed, env=process_env).returncode == -9
    assert len(os.listdir(tmp_path)) == 1
    others = []

    def back_up_meanwhile(rows):
        if not others:
            others.append(call(*MANAGE, "backup", tmp_path / "wednesday", env=process_env))

    back_up(tmp_path / "tuesday", back_up_meanwhile)
    assert sorted(os.listdir(tmp_path)) == ["tuesday", "wednesday"]


@pytest.mark.slow
def test_many_wide_rows_are_restored(transactional_db, tmp_path):
    target = add_target("https://files.example.org/")
    values = Target.objects.values().get() | {"id": None}
    copies = (values | {"url": f"{target.url}{n}/", "key": n} for n in range(1000))
    Target.objects.bulk_create(Target(**copy) for copy in copies)
    run("backup", tmp_path / "backup")
    assert run("restore", tmp_path / "backup", "--overwrite").status == 0
    assert Target.objects.count() == 1001


def repacked(change):
    return lambda data: zstd.compress(change(zstd.decompress(data)))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (lambda data: b"url\n", "not a backup"),
        (repacked(lambda text: text[: text.rindex(b"{")]), "cut short"),
        (repacked(lambda text: text.replace(b"0003_", b"9999_")), "a later version"),
    ],
    ids=["cut", "flipped", "other", "no-end", "later"],
)
def test_bad_backup_changes_nothing(backup, damage, cause):
    backup.write_bytes(damage(backup.read_bytes()))
    store("/since")
    ran = run("restore", backup, "--overwrite")
    assert (ran.status, cause in ran.err, names("")) == (1, True, ["backed-up", "since"])


@pytest.mark.once
def test_backup_overwrites_no_file_unasked(backup, fresh):
    assert [run("backup", backup, *more).status for more in ([], ["--overwrite"])] == [2, 0]
    assert "cannot be written" in run("backup", backup / "below").err
    assert os.listdir(backup.parent) == ["backup"]
    assert "nothing to back up" in call(*MANAGE, "backup", backup, "--overwrite", env=fresh).stderr
    backup.write_text("Something else")
    assert run("backup", backup, "--overwrite").status == 2


def test_older_database_is_copied_aside_and_its_backup_is_migrated(process_env, fresh, tmp_path):
    call(*MANAGE, "ingest", "-", env=fresh, input="https://files.example.org/old\n")
    call(*MANAGE, "migrate", "axes", "0003", env=fresh)
    call(*MANAGE, "backup", tmp_path / "backup", env=fresh)
    ran = call(*MANAGE, "search", "old", env=fresh)
    [copy] = (tmp_path / "home").glob("index.sqlite3.before-axes.0004*")
    assert (str(copy) in ran.stderr, "/old" in ran.stdout, copy.stat().st_mode & 0o077) == (
        True,
        True,
        0,
    )
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute(
            "SELECT count(*) FROM django_migrations WHERE app = 'axes'"
        ).fetchone() == (3,)
    assert run("restore", tmp_path / "backup").status == 0
    assert names("") == ["old"]
    assert call(*MANAGE, "migrate", "--check", env=process_env).returncode == 0
