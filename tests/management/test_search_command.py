import csv
import io
import json

import pytest

from tests.support.index import BASE, found, run, store

pytestmark = [pytest.mark.django_db, pytest.mark.searches]


def test_only_the_table_has_a_default_limit():
    store(*(f"/{n}" for n in range(25)))
    table = run("search", "")
    assert len(table.out.splitlines()) == 21
    assert table.err.startswith("20 of 25 matches (see --limit).")
    assert len(run("search", "", "--format", "urls").out.splitlines()) == 25
    assert len(run("search", "", "--format", "csv", "--limit", 3).out.splitlines()) == 4


def test_query_and_sort_may_start_with_a_dash():
    store(*({"url": f"/{n}", "size": n} for n in (2, 3, 1)), "http://h.example/x")
    ran = run("search", "-host:h.example", "--sort", "-size", "--format", "urls")
    assert ran == (0, f"{BASE}/3\n{BASE}/2\n{BASE}/1\n", "")


def test_no_match_is_status_0_and_a_bad_query_is_status_2():
    assert run("search", "nothing")[:2] == (0, "")
    ran = run("search", "a sha265:b", "--format", "csv")
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.endswith('Did you mean "sha256"?\n  a sha265:b\n    ^\n')


@pytest.mark.parametrize("output", ["table", "jsonl", "csv", "urls"])
def test_control_characters_in_names_are_escaped(output):
    store({"url": "/%1B[2J%C2%9B%E2%80%AE%0D%0A%7F", "organization": "\x1b]0;x\x07"})
    out = run("search", "", "--format", output).out
    assert "%1B" in out
    assert out.replace("\n", "").isprintable()


def test_json_lines_are_the_records():
    store("/%C2%9B%E2%80%AE")
    assert [json.loads(run("search", "", "--format", "jsonl").out)] == found()


def test_csv_cells_are_not_formulas():
    store({"url": "/=HYPERLINK(1)", "organization": "+cmd"})
    [row] = csv.DictReader(io.StringIO(run("search", "", "--format", "csv").out))
    assert (row["filename"], row["organization"], row["size"]) == ("'=HYPERLINK(1)", "'+cmd", "")
