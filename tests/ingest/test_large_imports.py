"""An import in many batches, beside the site's other work."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from search.backends.searches import search
from search.models import Observation
from search.query.reader import read_query
from search.store import bulk
from tests.support.index import found, hashes, run, store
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
