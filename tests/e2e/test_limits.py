"""Oversized input and decompression bombs are refused by a process limited to 1 GB."""

import bz2
import gzip
import io
import json
import tarfile
import urllib.request
import zipfile
from urllib.error import HTTPError
from urllib.parse import quote

import openpyxl
import pytest

from benchmarks.servers import free_port, running
from search.values.compression import zstd
from tests.support.index import BASE
from tests.support.programs import MANAGE, call
from tests.support.servers import Reply, listing

pytestmark = pytest.mark.once

CAPPED = ["bash", "-c", 'ulimit -v 1048576 && exec "$@"', "capped", *MANAGE]
MEGABYTE = 2**20


def endless(head, filling, compress=gzip.compress, megabytes=5000):
    """Make a decompression bomb cheaply, by repeating one compressed megabyte."""
    return compress(head) + compress(filling * (MEGABYTE // len(filling))) * megabytes


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def sparse_workbook():
    workbook, data = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["XFD1048576"] = "url", "far"
    workbook.save(data)
    return data.getvalue()


def tar_header(kind):
    entry = tarfile.TarInfo("info/index.json")
    entry.type, entry.size = kind, 5000 * MEGABYTE
    return entry.tobuf(tarfile.GNU_FORMAT)


URL = f"{BASE}/a\n".encode()
FILES = {
    "URL": ("ingest", lambda: f"{BASE}/{'a' * 9000}\n".encode(), "8,192 characters"),
    "line": ("ingest", lambda: URL + b"a" * 2 * MEGABYTE, "limit of 1 MB"),
    "gzip line": ("ingest", lambda: endless(URL, b"a"), "200 times its size"),
    "bzip2 blanks": ("ingest", lambda: endless(URL, b" " * 99 + b"\n", bz2.compress), "200 times"),
    "zstd page": ("ingest", lambda: endless(b"<html><pre>", b" ", zstd.compress), "200 times"),
    "gzip workbook": ("ingest", lambda: endless(b"PK\3\4", b"a"), "200 times"),
    "JSON string": ("ingest", lambda: b'[{"url": "' + b"a" * 2 * MEGABYTE, "limit of 1 MB"),
    "JSON levels": ("ingest", lambda: b'[{"url": ' + b"[" * MEGABYTE, "10,000 levels"),
    "scan levels": ("ingest", lambda: b'{"Root": {"a":' + b"[" * MEGABYTE, "10,000 levels"),
    "sheet": ("ingest", lambda: zipped({"xl/a.xml": bytes(257 * MEGABYTE)}), "256 MB"),
    "far cell": ("ingest", sparse_workbook, "10,000,000 cells"),
    "hashes": ("lookup", lambda: f"{'0' * 32}\n".encode() * 100_001, "100,000 hashes"),
    "gzip hashes": ("lookup", lambda: endless(b"", b"0"), "200 times"),
    "wheel": (
        "packages",
        lambda: zipped({"a.dist-info/RECORD": bytes(150 * MEGABYTE)}),
        "200 times",
    ),
    "tar": ("packages", lambda: endless(tar_header(b"0"), b"\0", bz2.compress), "200 times"),
    "conda header": (
        "packages",
        lambda: zipped({"info-a.tar.zst": endless(tar_header(b"L"), b"a", zstd.compress)}),
        "200 times",
    ),
    "channel": ("packages", lambda: endless(b'{"info": "', b"a", zstd.compress), "1 MB"),
}


@pytest.mark.parametrize("name", FILES)
def test_oversized_file_is_refused(process_env, tmp_path, name):
    command, make, limit = FILES[name]
    (tmp_path / "file").write_bytes(make())
    words = {"ingest": ["ingest", "--base-url", BASE], "packages": ["packages", "add"]}
    ran = call(*CAPPED, *words.get(command, [command]), tmp_path / "file", env=process_env)
    assert limit in ran.stderr
    assert (ran.returncode in (1, 3), "Traceback" in ran.stderr) == (True, False)


def test_crawl_of_an_endless_server_stops_at_its_limits(process_env, server):
    def pour(request):
        request.send_response(200)
        request.end_headers()
        while True:
            request.wfile.write(bytes(MEGABYTE))

    gzipped = {"Content-Type": "text/html", "Content-Encoding": "gzip"}
    server.routes = {
        "/": listing("page/", "nested/", "file", "deep/"),
        "/page/": Reply(
            gzip.compress(b"<title>Index of /</title>" + b" " * 140 * MEGABYTE, 1), 200, gzipped
        ),
        "/nested/": Reply(b'[{"name": ' + b"[" * MEGABYTE),
        "/file": pour,
    }
    server.default = lambda request: listing(f"{len(request.path)}/")
    ran = call(*CAPPED, "crawl", server.url, "--ignore-robots", env=process_env)
    limits = ["limit of 128.00MB", "limit of 256.00MB", "limit of 64 levels", "/nested/: missed"]
    assert ([limit for limit in limits if limit not in ran.stderr], ran.returncode) == ([], 3)


def test_oversized_requests_are_refused(process_env):
    def refusal(path, body=None):
        headers = {"Content-Type": "application/json"}
        with pytest.raises(HTTPError) as refused:
            urllib.request.urlopen(urllib.request.Request(f"{site}/api/v1/{path}", body, headers))
        return refused.value.status, json.load(refused.value)["error"]

    queries = {
        "a" * 2001: "2,000 characters",
        "a " * 101: "100 terms",
        f"{'(' * 11}a{')' * 11}": "10 levels",
    }
    bodies = {
        json.dumps({"hashes": ["0" * 32] * 100_001}).encode(): "100,000 hashes",
        b" " * 40_000_001: "40 MB",
        b"[" + b"[]," * 13_000_000: "brackets",
        b"[" * 100_000: "nested too deeply",
    }
    port = free_port()
    with running(
        [*CAPPED, "serve", "--no-worker", "--bind", str(port)], port, env=process_env
    ) as site:
        answers = [refusal(f"search?q={quote(query)}") for query in queries]
        answers += [refusal("lookup", body) for body in bodies]
    for (status, message), limit in zip(
        answers, [*queries.values(), *bodies.values()], strict=True
    ):
        assert (status, limit in message) == (400, True), message
