"""An import in many batches, beside the site's other work."""

import json
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, connections

from search.backends.searches import search
from search.ingest.context import Context
from search.ingest.reader_process import read_in_process
from search.models import Host, Job, Observation
from search.query.reader import read_query
from search.store import bulk, indexes
from search.store.deleting import delete_hosts
from search.store.writer import Writer
from tests.support.index import found, hashes, record, run, store
from tests.support.programs import ROOT, wait_until


def line(number):
    url = f"https://h{number // 500}.example/d{number // 20}/f{number}.txt"
    return json.dumps({"url": url, **hashes(str(number % 700))}) + "\n"


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("limit", "value"), [("BATCH_SIZE", 7), ("_BATCH_PATH_BYTES", 50), ("_BATCH_SECONDS", -1)]
)
def test_batches_that_are_read_ahead_lose_no_row_and_no_message(
    limit, value, tmp_path, monkeypatch
):
    monkeypatch.setattr(bulk, limit, value)
    (tmp_path / "a.jsonl").write_text("".join(map(line, range(30))) + "{}\n")
    (tmp_path / "b.gz").write_bytes(b"\x1f\x8b broken")
    (tmp_path / "c.jsonl").write_text("".join(map(line, range(25, 50))))
    ran = run("ingest", *sorted(tmp_path.iterdir()))
    assert (ran.status, ran.out) == (3, "50 new, 0 changed, 5 unchanged, 1 rejected\n")
    assert "a.jsonl, line 31: rejected" in ran.err
    assert "b.gz: cannot be read" in ran.err
    assert [row["filename"] for row in found()] == [f"f{n}.txt" for n in range(50)]


def test_sixteen_searchers_and_another_writer_carry_on_during_an_import(process_env, tmp_path):
    rows = 45_000
    (tmp_path / "a.jsonl").write_text("".join(map(line, range(rows))))
    command = [sys.executable, ROOT / "manage.py", "ingest", tmp_path / "a.jsonl"]
    process = subprocess.Popen(command, env=process_env)

    def searcher(number):
        counts = set()
        try:
            while process.poll() is None:
                counts.add(search(read_query(f"host:h{number}.example .txt")).count)
                time.sleep(0.3)
        finally:
            connections.close_all()
        return counts

    with ThreadPoolExecutor(16) as pool:
        searches = pool.map(searcher, range(16))
        wait_until(Observation.objects.exists)
        store("/meanwhile")
        assert all(searches)
    assert (process.wait(), Observation.objects.count()) == (0, rows + 1)


@pytest.mark.django_db
@pytest.mark.once
def test_reading_in_a_process_gives_the_same_rows_and_messages(tmp_path, monkeypatch):
    (tmp_path / "a.jsonl").write_text("".join(map(line, range(1200))) + '{"colour": 1}\n')
    (tmp_path / "b.gz").write_bytes(b"\x1f\x8b broken")
    (tmp_path / "c.csv").write_text("url,size,unlisted\nhttp://c.example/é?a=1,1KB,true\n")
    paths = sorted(tmp_path.iterdir())
    alone = run("ingest", *paths)
    rows = found()
    delete_hosts(Host.objects.all())
    monkeypatch.setattr("search.ingest.run.BYTES_WORTH_A_PROCESS", 0)
    shared = run("ingest", *paths)
    assert (shared.status, shared.out, shared.err) == (3, alone.out, alone.err)
    assert "line 1201: rejected" in shared.err
    undated = {"first_seen": None, "last_seen": None}
    assert [row | undated for row in found()] == [row | undated for row in rows]


@pytest.mark.django_db
@pytest.mark.once
def test_reading_process_that_is_killed_is_reported(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(map(line, range(60_000))))
    messages = []
    context = Context(messages.append)
    records = read_in_process([str(tmp_path / "a.jsonl")], context)
    next(records)
    [process] = multiprocessing.active_children()
    process.kill()
    assert sum(1 for _ in records) < 59_999
    assert (context.unreadable, "ended with status -9" in messages[0]) == (1, True)


@pytest.fixture
def stopped_first_import(transactional_db, rules, monkeypatch):
    """Leave the index as a kill would, once some indexes have been put off."""
    monkeypatch.setattr(bulk, "ROWS_BEFORE_DEFERRING", 10)
    monkeypatch.setattr(bulk, "BATCH_SIZE", 10)
    rows = ({"url": f"/d/f{n}.sql", "size": n, **hashes(str(n))} for n in range(40))
    bulk.write_all(Writer(), map(record, rows), reads_ahead=False)
    assert not indexes.are_built()
    yield
    indexes.build()


def index_names():
    with connection.cursor() as cursor:
        tables = ("search_file", "search_observation")
        return {n for t in tables for n in connection.introspection.get_constraints(cursor, t)}


@pytest.mark.parametrize("finisher", [("worker", "--once"), ("demo",)])
def test_first_import_that_was_killed_is_searched_and_then_indexed(
    request, transactional_db, client, monkeypatch, finisher
):
    before = index_names()
    request.getfixturevalue("stopped_first_import")
    monkeypatch.setattr("search.backends.base.MAX_COUNT", 5)
    queries = [
        "filename:f1",
        "extension:sql",
        "size:>30",
        f"md5:{hashes('7')['md5']}",
        "exposure:*",
    ]

    def answers():
        return [found(text, sort) for text in queries for sort in ("-size", "last_seen")]

    unindexed = answers()
    assert all(unindexed)
    assert "A first import has not finished" in client.get("/").getvalue().decode()
    assert run(*finisher).status == 0
    run("demo", "--remove")
    assert (index_names(), answers()) == (before, unindexed)
    assert not Job.objects.filter(task="build-indexes").exists()


@pytest.mark.usefixtures("stopped_first_import")
def test_weak_hash_finds_its_content_while_indexes_are_put_off():
    Writer().write([record({"url": "/copy", "md5": hashes("7")["md5"]})])
    assert found("copy")[0]["sha256"] == hashes("7")["sha256"]


@pytest.mark.once
def test_long_export_in_processes_is_the_same(transactional_db, monkeypatch):
    store(*({"url": f"/{n}", "size": n % 7, **hashes(str(n))} for n in range(30)))
    arguments = ["search", "*", "--format=csv", "--sort=size", "--limit=29"]
    alone = run(*arguments).out
    monkeypatch.setattr("search.backends.searches._STREAM_PAGE_SIZE", 3)
    monkeypatch.setattr("search.backends.exporting.PAGES_BEFORE_PROCESSES", 2)
    monkeypatch.setattr("concurrent.futures.Future.done", lambda future: True)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    assert (run(*arguments).out, alone.count("\n")) == (alone, 30)
