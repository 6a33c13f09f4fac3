"""Each import format, with any names, and with any damage."""

import csv
import io
import json
from contextlib import suppress
from html import escape
from urllib.parse import quote

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.ingest.context import Context, Unreadable
from search.ingest.formats import FORMATS, read_records
from search.ingest.source import Source
from search.values.urls import parse_url
from tests.support.index import BASE, hashes

pytestmark = pytest.mark.once

SHA256 = hashes("a")["sha256"]
# Several of the formats have no way to write a control character, or space at either end.
LETTERS = st.characters(categories=["L", "N", "P", "S"], exclude_characters="/\\")
NAMES = st.lists(
    st.text(LETTERS, min_size=1, max_size=8).map("a {}z".format),
    min_size=1,
    max_size=4,
    unique=True,
)


def url(name):
    return f"{BASE}/{quote(name)}"


def rows(names):
    return [{"url": url(name), "size": 1, "sha256": SHA256} for name in names]


def lines(form, head=""):
    return lambda names: head + "".join(f"{form(name)}\n" for name in names)


def as_csv(names):
    text = io.StringIO()
    csv.writer(text).writerows(
        [["host", "directory", "filename"], *(["files.example.org", "/", n] for n in names)]
    )
    return text.getvalue()


def as_workbook(names):
    workbook, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["url", "size"], *([url(name), 1] for name in names)]:
        workbook.active.append(row)
    workbook.save(data)
    return data.getvalue()


WRITERS = {
    "xlsx": as_workbook,
    "odd": lambda names: json.dumps(
        {"Root": {"Files": [{"Url": url(n), "FileSize": 1} for n in names]}}
    ),
    "rclone": lambda names: json.dumps([{"Path": n, "IsDir": False, "Size": 1} for n in names]),
    "listing": lines(
        lambda n: f'<a href="{quote(n)}">{escape(n)}</a> 1', "<title>Index of /</title><pre>"
    ),
    "cdx": lines(lambda n: f"org,example)/ 20250101000000 {url(n)} text/plain 200 {'A' * 32} 1"),
    "leakix-json": lambda names: json.dumps({"status": "success", "data": rows(names)}),
    "json": lambda names: json.dumps(rows(names), indent=1),
    "jsonl": lines(lambda name: json.dumps(rows([name])[0])),
    "hashdeep": lines(f"1,{SHA256},{{}}".format, "%%%% HASHDEEP-1.0\n%%%% size,sha256,filename\n"),
    "checksums": lines(f"{SHA256}  {{}}".format),
    "s3-ls": lines("2024-03-05 14:07:00          1 {}".format),
    "cards": lines(
        f"files.example.org · {{}}\n/\nSHA256: {SHA256}\n43.40KB\n"
        "2025-08-07 14:39:13 +0000 UTC\n".format
    ),
    "csv": as_csv,
    "urls": lines(url),
}


def written(name, names):
    data = WRITERS[name](names)
    return data if isinstance(data, bytes) else data.encode()


def read(data, **options):
    context = Context(lambda message: None, base_url=parse_url(BASE), **options)
    return read_records(Source("file", io.BytesIO(data), context))


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=30)
@given(NAMES)
def test_any_names_are_recognised_and_read_back(name, names):
    assert [record.url.name.decode() for record in read(written(name, names))] == names


PIECES = st.binary(max_size=4) | st.sampled_from(
    [b"null", b"[]", b"{}", b'"', b"\n", b",", b"1e999", b"\\ud800", b"%"]
)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), PIECES), min_size=1, max_size=3))
def test_damaged_file_gives_valid_records_or_a_message(name, edits):
    data = written(name, ["a.txt", "b c"])
    for place, length, piece in edits:
        start = place * len(data) // 1000
        data = data[:start] + piece + data[start + length :]
    with suppress(Unreadable):
        for record in read(data, format=name):
            assert parse_url(str(record.url)) == record.url
            assert record.first_seen <= record.last_seen
            assert json.dumps(record.as_dict(), ensure_ascii=False).encode()
