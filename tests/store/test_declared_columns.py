"""Adding a column takes one declaration and a migration.

A copy of the product gets a column of each type, on observations and on files, and nothing else is
edited. Its commands then run in another process, on the engine of this pass.
"""

import csv
import io
import json
import os
import shutil
import sys

import pytest
from django.db import connection

from search.values import InvalidValue
from search.values.columns import Choice, Labels, Number
from tests.support.index import BASE, Ran, day, hashes
from tests.support.programs import ROOT, call

COMMON = {"help": "H.", "search_help": "S.", "example": "e", "section": "Extra"}
DECLARATIONS = f"""
    is_signed: bool | None = stored(Flag(key="signed", **{COMMON}))
    lines: int | None = stored(Number(key="lines", **{COMMON}))
    marks: tuple[str, ...] | None = stored(Labels(key="marks", **{COMMON}))
    tier: str | None = stored(Choice(key="tier", choices=("hot", "cold"), **{COMMON}))
    is_packed: bool | None = stored(Flag(key="packed", is_per_content=True, **{COMMON}))
    holds: tuple[str, ...] | None = stored(Labels(key="holds", is_per_content=True, **{COMMON}))
    read: str | None = stored(Choice(
        key="read", choices=("full", "partial"), true_means="full", is_per_content=True, **{COMMON}
    ))
    verdict: int | None = stored(Number(key="verdict", is_imported=False, **{COMMON}))
"""
KEYS = ["signed", "lines", "marks", "tier", "packed", "holds", "read", "verdict"]
RUN_COMMANDS = """
import importlib, json, sys, django
django.setup()
from tests.support.index import run
results = []
for command in json.loads(sys.argv[1]):
    importlib.invalidate_caches()
    results.append(run(*command))
print(json.dumps(results))
"""

A, B = hashes("a"), hashes("b")
ROWS = [
    {"url": "/a", **A, "signed": True, "lines": 0, "marks": ["x_1", "Y"], "tier": "HOT"},
    {"url": "/copy", **A, "packed": True, "holds": ["keys", "rows"], "read": "full"},
    {"url": "/b", **B, "lines": 20, "marks": ["xx1"], "read": "partial", "verdict": 1},
    {"url": "/unhashed", "holds": ["keys"]},
    {"url": "/bad", "tier": "tepid"},
]
MATCHES = {
    "signed:true": "a",
    "signed:false": "b before copy unhashed",
    "lines:0": "a",
    "lines:>9": "b",
    "-lines:*": "before copy unhashed",
    "marks:x_1": "a",
    "marks:x": "",
    "marks:(y xx1)": "a b",
    "marks:* -marks:y": "b",
    "tier:hot": "a",
    "-tier:hot": "b before copy unhashed",
    "packed:true": "a copy",
    "packed:false": "b before unhashed",
    "holds:keys holds:rows": "a copy",
    "-holds:*": "b before unhashed",
    "read:true": "a copy",
    "read:false": "b before unhashed",
    "read:partial": "b",
    "verdict:*": "",
}


@pytest.fixture
def product(request, db, tmp_path):
    """Returns a function that runs commands in the copy, which has a database of its own."""
    shutil.copytree(ROOT / "search", tmp_path / "search")
    env = os.environ | {
        "FILESEARCH_HOME": str(tmp_path / "home"),
        "DJANGO_SETTINGS_MODULE": "filesearch.settings",
        "PYTHONPATH": str(ROOT),
    }
    if connection.vendor == "postgresql":
        with connection._nodb_cursor() as cursor:
            cursor.execute("DROP DATABASE IF EXISTS extra_columns")
            cursor.execute("CREATE DATABASE extra_columns")
        server = "postgresql://{USER}@{HOST}:{PORT}".format(**connection.settings_dict)
        env["DATABASE_URL"] = f"{server}/extra_columns"
    if os.environ.get("TEST_ENGINE") == "opensearch":
        env["FILESEARCH_OPENSEARCH_URL"] = request.getfixturevalue("node").url
        env["FILESEARCH_OPENSEARCH_REPLICAS"] = "0"

    def run(*commands):
        listed = json.dumps(commands, default=str)
        done = call(sys.executable, "-c", RUN_COMMANDS, listed, env=env, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return [Ran(*result) for result in json.loads(done.stdout)]

    run.has_cluster = "FILESEARCH_OPENSEARCH_URL" in env
    return run


def declare_columns(record_module):
    source = record_module.read_text()
    place = "\n    # What the writer needs"
    assert source.count(place) == 1
    imports = "from search.values.columns import "
    source = source.replace(imports, f"{imports}Choice, Labels, Number, ")
    record_module.write_text(source.replace(place, DECLARATIONS + place))


def ingest(path, *rows, seen):
    lines = (row | {"url": BASE + row["url"], "last_seen": day(seen)} for row in rows)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return ["ingest", path]


def names(ran):
    # A fallback from the cluster would be reported on standard error.
    assert (ran.status, ran.err) == (0, "")
    return " ".join(sorted(url.rpartition("/")[2] for url in ran.out.split()))


def extra_values(ran):
    records = map(json.loads, ran.out.splitlines())
    return {record["filename"]: [record[key] for key in KEYS] for record in records}


@pytest.mark.searches
def test_declared_columns_are_migrated_imported_searched_and_output(product, tmp_path):
    work, jsonl = ["worker", "--once"], ["search", "--format=jsonl"]
    product(["migrate"], ingest(tmp_path / "0.jsonl", {"url": "/before"}, seen=1), work)
    declare_columns(tmp_path / "search/values/record.py")

    made, _, status, _, imported, _, as_json, as_csv, schema, misspelt, *searches = product(
        ["makemigrations", "search", "--no-input"],
        ["migrate"],
        ["reindex", "--status"],
        ["reindex"] if product.has_cluster else work,
        ingest(tmp_path / "1.jsonl", *ROWS, seen=2),
        work,
        jsonl,
        ["search", "--format=csv"],
        ["spectacular", "--format=openapi-json"],
        ["search", "tier:tepid"],
        *(["search", "--format=urls", query] for query in MATCHES),
    )
    assert made.out.count("Add field") == made.out.count("Create index") == len(KEYS)
    assert ("Run `filesearch reindex`" in status.out) == product.has_cluster
    assert 'line 5: rejected: tier: "tepid" is not one of hot, cold' in imported.err
    assert "line 4: holds is left out, as it needs a hash" in imported.err
    assert dict(zip(MATCHES, map(names, searches), strict=True)) == MATCHES
    assert (misspelt.status, "not one of hot, cold" in misspelt.err) == (2, True)
    values = {
        "a": [True, 0, ["x_1", "y"], "hot", True, ["keys", "rows"], "full", None],
        "copy": [False, None, [], None, True, ["keys", "rows"], "full", None],
        "b": [False, 20, ["xx1"], None, False, [], "partial", None],
        "before": [False, None, [], None, False, [], None, None],
        "unhashed": [False, None, [], None, False, [], None, None],
    }
    assert extra_values(as_json) == values
    header, *lines = csv.reader(io.StringIO(as_csv.out))
    assert header[-len(KEYS) - 1 :] == ["inspection_gap", *KEYS]
    assert ["true", "0", "x_1 y", "hot", "true", "keys rows", "full", ""] in [
        line[-8:] for line in lines
    ]
    declared = json.loads(schema.out)["components"]["schemas"]["Record"]["properties"]
    assert [declared[key]["type"] for key in KEYS[:4]] == ["boolean", "integer", "array", "string"]

    (tmp_path / "export.csv").write_text(as_csv.out.replace(",20,xx1,", ",21,z xx1,"))
    newer = {"url": "/a", "lines": 5, "marks": []}, {"url": "/new", **A, "holds": ["mail"]}
    edited, older, *_, as_json, found = product(
        ["ingest", tmp_path / "export.csv"],
        ingest(tmp_path / "2.jsonl", {"url": "/b", "lines": 1, "tier": "cold"}, seen=1),
        ingest(tmp_path / "3.jsonl", *newer, seen=3),
        work,
        jsonl,
        ["search", "--format=urls", "holds:mail"],
    )
    assert (edited.status, older.status) == (0, 0)
    assert extra_values(as_json) == values | {
        "a": [True, 5, [], "hot", True, ["mail"], "full", None],
        "copy": [False, None, [], None, True, ["mail"], "full", None],
        "new": [False, None, [], None, True, ["mail"], "full", None],
        "b": [False, 21, ["xx1", "z"], "cold", False, [], "partial", None],
    }
    assert names(found) == "a copy new"


@pytest.mark.once
@pytest.mark.parametrize(
    ("column", "text", "cause"),
    [
        (Number(key="k", **COMMON), "-1", "is not a whole number"),
        (Number(key="k", **COMMON), str(2**63), "is not a whole number"),
        (Choice(key="k", choices=("a",), **COMMON), "b", "is not one of a"),
        (Labels(key="k", **COMMON), "a b*", "is not a label"),
        (Labels(key="k", **COMMON), "a" * 65, "is not a label"),
        (Labels(key="k", **COMMON), "a " * 501, "more than 500 labels"),
        (Labels(key="k", choices=("a",), **COMMON), "a b", "is not one of a"),
    ],
)
def test_bad_value_is_refused_with_its_cause(column, text, cause):
    with pytest.raises(InvalidValue, match=cause):
        column.parse(text)
