"""Crawls inspect what they download, once, and ask for nothing more."""

import gzip

import pytest

from search.inspection import inspector
from search.models import Scan, Target
from tests.support.index import found, names, run
from tests.support.inspection import DUMP, env_file, made_up, tarred
from tests.support.servers import Reply, file, listing

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("rules")]

ARCHIVE = gzip.compress(tarred({"app/.env": env_file()}))


@pytest.fixture
def site(server):
    link = f"postgres://shop:{made_up()}@{server.url.removeprefix('http://')}/tried\n"
    server.routes = {
        "/pub/": listing("link.txt", "site.tgz"),
        "/pub/link.txt": file(link.encode()),
        "/pub/site.tgz": file(ARCHIVE),
    }
    return dict(server.routes)


def crawl(server, *options):
    server.requests.clear()
    return run("crawl", f"{server.url}/pub/", *options)


def downloads(server):
    return [path for path in server.paths() if not path.endswith("/")]


def test_crawl_inspects_only_when_asked_and_each_version_reads_once(server, site, monkeypatch):
    both = ["/pub/link.txt", "/pub/site.tgz"]
    assert (crawl(server).status, names("inspected:true")) == (0, [])
    assert (crawl(server, "--inspect").status, server.paths()) == (0, ["/pub/", *both])
    assert names("secret:password inspected:true") == ["link.txt", "site.tgz"]
    for options in (["--inspect"], []):
        crawl(server, *options)
        assert (downloads(server), len(found("secret:*"))) == ([], 2)
    monkeypatch.setattr(inspector, "REVISION", inspector.REVISION + 1)
    for expected in (both, []):
        crawl(server, "--inspect")
        assert downloads(server) == expected
    assert crawl(server, "--inspect", "--no-hash").status == 2


def test_target_inspects_unless_that_is_turned_off(scan, site, server):
    Target.objects.update(inspects=False)
    scan(site)
    assert names("inspected:true") == []
    Target.objects.update(inspects=True)
    # A file that the listing has stopped naming is read once more too.
    assert scan({"/pub/": listing("link.txt")})[0] == "exposing"
    assert names("severity:critical") == ["link.txt", "site.tgz"]
    scan()
    assert Scan.objects.latest("id").counts["hashed_bytes"] == 0


@pytest.mark.parametrize("length", [{}, {"Content_Length": None}])
def test_file_too_large_to_hash_is_judged_by_its_start(server, settings, length):
    settings.MAX_HASH_BYTES = 100_000
    dump = (DUMP + "-- more\n" * 100_000).encode()
    server.routes = {"/pub/": listing("1"), "/pub/1": file(dump, **length)}
    assert "1 inspected only in part" in crawl(server, "--inspect").out
    [row] = found("content:database-rows inspected:partial severity:high")
    assert (row["sha256"], row["content"]) == (None, ["database-rows"])
    assert "too large to download" in row["inspection_gap"]

    server.routes["/pub/1"] = file(b"Gone fishing.\n")
    crawl(server, "--inspect")
    assert [(r["content"], r["inspected"]) for r in found("status:present")] == [([], "full")]


def test_large_file_is_inspected_as_it_arrives(server):
    text = "# filler\n" * 600_000 + env_file()
    server.routes = {"/pub/": listing("a"), "/pub/a": file(text.encode())}
    crawl(server, "--inspect")
    [row] = found("inspected:true hash:*")
    assert row["secrets"] == [{"kind": "password", "line": 600_002, "member": None}]


@pytest.mark.parametrize("size", [100, 5_000_000])
def test_broken_download_is_not_taken_for_a_clean_file(server, size):
    body = Reply(b"#" * size, headers={"Content-Length": size + 1})
    server.routes = {"/pub/": listing(".env"), "/pub/.env": body}
    assert crawl(server, "--inspect").status == 3
    assert [row["inspected"] for row in found("severity:critical")] == [None]
