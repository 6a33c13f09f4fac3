"""Archives are read to any depth, and what cannot be read is never taken for clean."""

import bz2
import gzip
import lzma
import random
import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.inspection import limits
from search.inspection.inspector import Inspector
from search.values.compression import zstd
from tests.support.inspection import DUMP, env_file, evidence, inspect, pem, tarred, zipped

pytestmark = pytest.mark.once

SITE = {"index.html": "<p>Hello</p>", "./app/.env": env_file(), "data/1": DUMP}
NOISE = random.Random(1).randbytes(30_000)
PACKERS = {
    "zip": zipped,
    "zip, bzip2": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "zip, LZMA": lambda members: zipped(members, zipfile.ZIP_LZMA),
    "tar": tarred,
    "tar.gz": lambda members: gzip.compress(tarred(members)),
    "tar.bz2": lambda members: bz2.compress(tarred(members), 1),
    "tar.xz": lambda members: lzma.compress(tarred(members), preset=0),
    "tar.zst": lambda members: zstd.compress(tarred(members)),
}


@pytest.mark.parametrize("name", PACKERS)
def test_members_are_inspected_as_files(name):
    found = inspect(PACKERS[name](SITE))
    assert list(map(str, found.evidence)) == [
        "Password, line 2 of app/.env, in this archive",
        "Database or dump with rows, data/1, in this archive",
    ]
    assert (found.members, found.gap) == (("index.html", "app/.env", "data/1"), "")


@pytest.mark.parametrize("name", PACKERS)
def test_archive_that_is_cut_short_is_partial(name):
    whole = PACKERS[name]({**SITE, "noise": NOISE})
    for size in (len(whole) // 2, len(whole) * 2 // 3):
        assert re.search("cut short|without its index", inspect(whole[:size]).gap)


def test_zip_too_large_to_hold_is_read_as_it_arrives(monkeypatch):
    archive = zipped({"noise": NOISE, **SITE})
    expected = inspect(archive)
    monkeypatch.setattr(limits, "IN_MEMORY_BYTES", 1000)
    pieces = (archive[at : at + 100] for at in range(0, len(archive), 100))
    assert Inspector(dry_run=True).inspect(pieces) == expected


def test_nested_archives_give_the_whole_path():
    inner = gzip.compress(tarred({"ssh/a.gz": gzip.compress(pem().encode())}))
    assert evidence(zipped({"old/1.tgz": inner})) == [("private-key", 1, "old/1.tgz!/ssh/a.gz")]


def test_encrypted_member_is_partial_and_judged_by_its_name():
    archive = bytearray(zipped({"db.sql": DUMP}))
    archive[6] = archive[archive.rindex(b"PK\1\2") + 8] = 1
    found = inspect(bytes(archive))
    assert (found.gap, found.labels) == ("db.sql: it is encrypted", ("database-name",))


def test_format_that_is_not_read_is_partial():
    assert inspect(b"7z\xbc\xaf\x27\x1c" + NOISE).gap == "the 7z format is not read"


def test_keys_of_a_dependency_are_told_from_the_site_s_own():
    library = {"node_modules/ssh/test/id_rsa": pem()}
    assert "only-in-dependencies" in inspect(zipped(library)).labels
    assert inspect(zipped(library | {".env": env_file()})).labels == ("credentials",)


@pytest.mark.parametrize(
    ("limit", "value", "gap"),
    [
        ("MAX_DEPTH", 2, "inner.zip: it is nested over 2 levels deep"),
        ("MAX_MEMBERS", 3, "it has over 3 members"),
        ("MAX_MEMBER_PATHS", 3, "only the first 3 paths are kept"),
        ("MAX_EXPANDED_BYTES", 2**20, "it expands to over 1 MB"),
        ("MAX_FILE_BYTES", 2**20, "large: only its first 1 MB were read"),
    ],
)
def test_file_past_a_limit_is_partial_and_keeps_what_was_found(monkeypatch, limit, value, gap):
    members = {".env": env_file(), "inner.zip": zipped({"a": "a"}), "large": "# a\n" * 2**19}
    monkeypatch.setattr(limits, limit, value)
    found = inspect(gzip.compress(tarred(members)))
    assert (found.gap, found.secret_kinds) == (gap, ("password",))


def test_time_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0)
    assert inspect(zipped(SITE)).gap == "it takes over 0 seconds"


def test_large_dump_is_judged_by_its_start(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    found = inspect(DUMP + "-- more\n" * 2**18)
    assert (found.labels, found.gap) == (("database-rows",), "only its first 1 MB were read")


@settings(max_examples=150)
@given(st.sampled_from(list(PACKERS)), st.dictionaries(st.integers(0, 700), st.integers(0, 255)))
def test_damaged_archive_never_crashes_or_reads_as_clean(name, damage):
    archive = bytearray(PACKERS[name](SITE))
    for at, byte in damage.items():
        archive[at % len(archive)] = byte
    found = inspect(bytes(archive))
    assert found.gap or found.evidence or not found.is_recognised
