"""What a file is, by its content alone."""

import io
import json
import sqlite3
import struct

import openpyxl
import pytest

from tests.support.inspection import DUMP, inspect, made_up

pytestmark = pytest.mark.once

HEADINGS = ["First name", "Last name", "E-mail", "Phone"]
PEOPLE = [[f"Given{n}", f"Family{n}", f"p{n}@example.org", f"+1 555 010{n}"] for n in range(5)]
SHOPS = [
    ["Store", "Phone", "Email"],
    *([f"S{n}", f"555 010{n}", "info@example.org"] for n in "123"),
]


def sqlite(script):
    db = sqlite3.connect(":memory:")
    db.executescript(script)
    return db.serialize()


def delimited(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\r\n" for row in rows)


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def old_workbook(rows):
    cells = [struct.pack("<HB", len(c), 0) + c.encode() for row in rows for c in row]
    texts = struct.pack("<II", len(cells), len(cells)) + b"".join(cells)
    return b"\xd0\xcf\x11\xe0" + bytes(508) + struct.pack("<HH", 0xFC, len(texts)) + texts


def java_keystore(tag):
    entry = struct.pack(">IH", tag, 1) + b"a" + bytes(8) + b"\0\5X.509" + struct.pack(">I", 0)
    return b"\xfe\xed\xfe\xed" + struct.pack(">II", 2, 1) + entry + bytes(20)


TABLE = "CREATE TABLE orders (n int, s text);\n"
FILES = {
    "dump": (DUMP, "database-rows"),
    "dump in UTF-16": (DUMP.encode("utf-16"), "database-rows"),
    "COPY": (TABLE + "COPY orders (n, s) FROM stdin;\n1\tone\n\\.\n", "database-rows"),
    "empty COPY": (TABLE + "COPY orders (n, s) FROM stdin;\n\\.\n", "database-schema"),
    "schema": (TABLE, "database-schema"),
    "query": ("SELECT n FROM orders;\n", "database-schema"),
    "migration": (TABLE + "INSERT INTO schema_migrations VALUES ('1');", "database-schema"),
    "program with SQL": ("<?php\nrun(\"INSERT INTO t VALUES (1, 'a')\");\n", None),
    "SQLite": (sqlite(TABLE + "INSERT INTO orders VALUES (1, 'a')"), "database-rows"),
    "empty SQLite": (sqlite(TABLE), "database-schema"),
    "broken SQLite": (sqlite(TABLE)[:100] + b"x" * 4000, "database-rows"),
    "empty Redis": (b"REDIS0010\xfa\1a\1b\xfe\0\xff" + bytes(8), "database-schema"),
    "KeePass": (b"\x03\xd9\xa2\x9a\x67\xfb\x4b\xb5" + bytes(99), "password-store"),
    "browser export": (f"url,username,password\na.example,b,{made_up()}\n", "password-store"),
    "keystore": (java_keystore(1), "keystore"),
    "trust store": (java_keystore(2), None),
    "people": (delimited([HEADINGS, *PEOPLE]), "personal-data"),
    "people, semicolons": (delimited([HEADINGS, *PEOPLE], ";").encode("utf-16"), "personal-data"),
    "people in JSON": (
        json.dumps([dict(zip(HEADINGS, row, strict=True)) for row in PEOPLE]),
        "personal-data",
    ),
    "people in a workbook": (workbook([HEADINGS, *PEOPLE]), "personal-data"),
    "people in an old workbook": (old_workbook([HEADINGS, *PEOPLE]), "personal-data"),
    "headings alone": (delimited([HEADINGS]), None),
    "shops": (delimited(SHOPS), None),
}


@pytest.mark.parametrize("name", FILES)
def test_label(name):
    content, label = FILES[name]
    found = inspect(content)
    assert (found.labels, found.gap) == ((label,) if label else (), "")
