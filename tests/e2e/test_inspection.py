"""The promises of inspection, kept by the real command on a whole estate."""

import bz2
import gzip
import json
import lzma
import zipfile
import zlib
from pathlib import Path
from urllib.parse import unquote

import pytest

from benchmarks.estate import build
from search.values.compression import zstd
from tests.e2e.test_limits import CAPPED, MEGABYTE, endless
from tests.support.index import BASE
from tests.support.inspection import tarred, write_files, zipped
from tests.support.programs import MANAGE, call

pytestmark = pytest.mark.once


def command(env, *arguments):
    ran = call(*MANAGE, *arguments, env=env)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout + ran.stderr


def rows(env, *arguments):
    ran = call(*MANAGE, *arguments, "--format=jsonl", env=env)
    return list(map(json.loads, ran.stdout.splitlines()))


def test_estate_is_judged_well_and_none_of_its_values_is_kept(fresh, tmp_path):
    planted = build(tmp_path / "estate", 3)
    (tmp_path / "temporary").mkdir()
    env = fresh | {"TMPDIR": str(tmp_path / "temporary"), "FILESEARCH_LOG": "json"}
    said = command(env, "ingest", tmp_path / "estate", "--base-url", BASE)
    said += command(env, "search", "status:any", "--format=jsonl")
    said += command(env, "findings", "--format=sarif") + command(env, "report")
    said += command(env, "backup", tmp_path / "backup")

    findings = [row for row in rows(env, "findings") if row["severity"] in ("high", "critical")]
    alarms = {unquote(row["url"].removeprefix(f"{BASE}/")) for row in findings}
    problems = {each.path for each in planted if each.is_problem}
    assert len(alarms & problems) >= 0.95 * max(len(alarms), len(problems))

    kept = [said.encode(), zstd.decompress((tmp_path / "backup").read_bytes())]
    kept += [p.read_bytes() for p in Path(fresh["FILESEARCH_HOME"]).rglob("*") if p.is_file()]
    everything = b"\0".join(kept)
    values = {value for each in planted for value in each.values if len(value) >= 10}
    pieces = {piece for value in values for piece in (value, value[-16:])}
    assert len(values) > 200
    assert [piece for piece in pieces if piece.encode() in everything] == []
    assert list((tmp_path / "temporary").iterdir()) == []


def test_bombs_are_partial_within_1_gb(process_env, tmp_path):
    nested = b"a"
    for _ in range(30):
        nested = zipped({"a.zip": nested})
    picture = gzip.compress(tarred({"0": b"\x89PNG" + bytes(30 * MEGABYTE)}), 1)
    header = bytearray(lzma.compress(b"a", lzma.FORMAT_XZ, lzma.CHECK_NONE, preset=0))
    header[16] = 40  # It now asks for a dictionary of 4 GB.
    header[20:24] = zlib.crc32(header[12:20]).to_bytes(4, "little")
    bombs = {
        "gzip": (endless(b"", b"\0"), "first 64 MB"),
        "bzip2": (endless(b"", b"\0", bz2.compress), "first 64 MB"),
        "zstd": (endless(tarred({}), b"\0", zstd.compress), "first 64 MB"),
        "xz": (bytes(header), "needs over 80 MB"),
        "nested": (nested, "over 8 levels"),
        "wide": (zipped({f"{n}.zip": picture for n in range(40)}), "expands to over 1,024 MB"),
        "zip, bzip2": (zipped({"0": bytes(70 * MEGABYTE)}, zipfile.ZIP_BZIP2), "first 64 MB"),
        "long name": (gzip.compress(tarred({"a" * 2 * MEGABYTE: "a"})), "broken"),
    }
    write_files(tmp_path, {name: content for name, (content, _) in bombs.items()})
    ran = call(*CAPPED, "ingest", tmp_path, "--base-url", BASE, env=process_env)
    assert (ran.returncode, "Traceback" in ran.stderr) == (0, False), ran.stderr
    gaps = {r["filename"]: r["inspection_gap"] for r in rows(process_env, "search", "status:any")}
    assert {name: gaps[name] for name, (_, gap) in bombs.items() if gap not in gaps[name]} == {}
