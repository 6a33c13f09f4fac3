"""Crawl a scripted server on loopback, and check what is requested, stored and reported."""

import gzip
import threading
from email.utils import formatdate

import pytest

from benchmarks.servers import free_port
from search.http import client
from tests.support.index import found, hashes, names, run
from tests.support.servers import Reply, ScriptedServer, file, listing, page, redirect

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.cases_once]

DATE = "05-Mar-2024 14:07"


@pytest.fixture
def crawl(server):
    def crawl(routes, *options, start="/pub/"):
        server.routes = routes
        server.requests.clear()
        return run("crawl", server.url + start, *options)

    return crawl


def test_files_are_hashed_and_described(crawl, server):
    ran = crawl(
        {
            "/pub/": listing("a.py", "sub/"),
            "/pub/a.py": file(b"import os\n", Content_Type="application/octet-stream"),
            "/pub/sub/": listing("b"),
            "/pub/sub/b": file(b""),
        }
    )
    summary = "2 files in 2 directories, 10.00B hashed: 2 new, 0 changed, 0 unchanged"
    assert ran == (0, f"{server.url}/pub/: {summary}\n", "")
    expected = {
        "url": f"{server.url}/pub/a.py",
        **hashes("import os\n"),
        "size": 10,
        "mime": "text/x-python",
        "modified": "2025-08-07T14:39:13Z",
        "modified_is_exact": True,
        "ip": "127.0.0.1",
    }
    assert found("a.py")[0].items() >= expected.items()
    assert server.paths() == ["/pub/", "/pub/a.py", "/pub/sub/", "/pub/sub/b"]
    assert all(r.headers["User-Agent"].startswith("FileSearchEngine/") for r in server.requests)


def test_nothing_outside_the_start_is_requested(crawl, server):
    with ScriptedServer() as other:
        strays = ["../", "/", "?C=N;O=D", "/public/x", "%2e%2e/x", "..%2Fx", "mailto:a@example.org"]
        ran = crawl(
            {
                "/pub/": listing(
                    *strays, f"{other.url}/pub/x", "a", "./a#top", "away/", "up/", "me/"
                ),
                "/pub/a": file(b"a"),
                "/pub/away/": redirect(f"{other.url}/pub/"),
                "/pub/up/": redirect("/private/"),
                "/pub/me/": redirect("/pub/me/"),
            }
        )
        assert other.requests == []
    assert set(server.paths()) == {"/pub/", "/pub/a", "/pub/away/", "/pub/up/", "/pub/me/"}
    assert (ran.status, ran.err.count("missed: it redirects")) == (3, 3)
    assert names("") == ["a"]


def test_names_are_decoded_once_and_requested_as_their_bytes(crawl, server):
    server.default = file(b"x")
    links = b"caf%E9.txt caf\xe8.txt %93%FA%96%7B.txt a%2520b.txt c++.txt no%231.txt 100%.txt"
    html = b"<title>Index of /</title>" + b"".join(b'<a href="%s">x</a>' % x for x in links.split())
    crawl({"/pub/": page(html)})
    assert names("-\ufffd") == ["100%.txt", "a%20b.txt", "c++.txt", "no#1.txt"]
    assert {"/pub/caf%E9.txt", "/pub/caf%E8.txt", "/pub/%93%FA%96%7B.txt"} < set(server.paths())
    assert len(found()) == 7


def test_link_loop_stops_but_a_real_nested_copy_is_read(crawl):
    top = listing("a.txt", "again/", "img/")
    ran = crawl(
        {
            "/pub/": top,
            **{"/pub/" + "again/" * depth: top for depth in range(1, 9)},
            "/pub/a.txt": file(b"a"),
            "/pub/img/": listing("img/"),
            "/pub/img/img/": listing("b.png"),
            "/pub/img/img/b.png": file(b"b"),
        }
    )
    assert ran.status == 0
    assert "/pub/again/: skipped: it repeats" in ran.err
    assert names("") == ["a.txt", "b.png"]


def test_real_directories_that_look_alike_are_no_loop(crawl):
    routes = {"/pub/" + "app/" * depth: listing("app/") for depth in range(3)}
    routes |= {"/pub/app/app/app/": listing("db.sql"), "/pub/app/app/app/db.sql": file(b"x")}
    assert (crawl(routes).err, names("")) == ("", ["db.sql"])


def test_edit_seen_without_hashing_is_hashed_by_the_next_crawl(crawl):
    crawl({"/pub/": listing("a"), "/pub/a": file(b"old")})
    edited = {"/pub/": listing("a"), "/pub/a": file(b"new", Last_Modified=formatdate(2e9))}
    crawl(edited, "--no-hash")
    crawl(edited)
    assert [row["md5"] for row in found("")] == [hashes("new")["md5"]]


def test_missing_slash_is_a_directory(crawl):
    routes = {
        "/pub": redirect("/pub/", 301),
        "/pub/": listing("docs"),
        "/pub/docs": redirect("/pub/docs/", 301),
        "/pub/docs/": listing("a"),
        "/pub/docs/a": file(b"a"),
    }
    assert crawl(routes, start="/pub").status == 0
    assert [(row["directory"], row["filename"]) for row in found()] == [("/pub/docs/", "a")]


def test_soft_404_is_neither_a_listing_nor_a_file(crawl, server):
    server.default = page('<h1>Not found</h1><a href="help/">Help</a>')
    ran = crawl({"/pub/": listing("old/", ("a.zip", f"{DATE} 5"), "b.zip", "c.html")})
    assert ran.status == 3
    assert not any("help" in path for path in server.paths())
    assert sorted((r["filename"], r["size"], r["sha256"], r["mime"]) for r in found()) == [
        ("a.zip", 5, None, None),
        ("b.zip", None, None, None),
        ("c.html", None, None, None),
    ]


def test_file_that_is_refused_keeps_what_the_listing_said(crawl):
    ran = crawl({"/pub/": listing(("a", f"{DATE} 1.5M")), "/pub/a": page("No", 403)})
    assert ran.status == 3
    assert "/pub/a: indexed as listed, but not read: the server answered 403" in ran.err
    [row] = found()
    assert (row["size"], row["size_is_exact"], row["mime"]) == (1572864, False, None)
    assert (row["modified"], row["modified_is_exact"]) == ("2024-03-05T14:07:00Z", False)


def test_gzip_label_is_not_decoded_for_a_file_but_is_for_a_listing(crawl, server):
    packed = gzip.compress(b"content")
    zipped_listing = Reply(gzip.compress(listing("a.gz").body), 200, {"Content-Encoding": "gzip"})
    crawl({"/pub/": zipped_listing, "/pub/a.gz": file(packed, Content_Encoding="gzip")})
    assert found()[0]["sha256"] == hashes(packed)["sha256"]
    assert server.requests[-1].headers["Accept-Encoding"] == "identity"


@pytest.mark.parametrize(
    "reply",
    [
        file(b"x" * 400, Content_Length=1000),
        file(b"2\r\nxx\r\n", Content_Length=None, Transfer_Encoding="chunked"),
        file(b"x" * 400, Content_Length=None),
    ],
    ids=["length", "chunked", "bare"],
)
def test_body_cut_short_gives_no_hash(crawl, reply):
    ran = crawl({"/pub/": listing(("a", f"{DATE} 1000")), "/pub/a": reply})
    assert ran.status == 3
    assert "cut short" in ran.err
    assert [(row["size"], row["sha256"]) for row in found()] == [(1000, None)]


def test_listing_over_its_limit_keeps_its_first_entries_and_says_so(crawl, settings):
    settings.MAX_LISTING_BYTES = 1000
    many = listing(*((f"f{n}", f"{DATE} 1") for n in range(50_000)))
    ran = crawl({"/pub/": many}, "--no-hash")
    assert ran.status == 3
    assert "over the limit of 1000.00B" in ran.err
    assert 0 < len(found()) < 50_000


def test_file_over_the_limit_is_indexed_without_hashes(crawl, settings):
    settings.MAX_HASH_BYTES = 3
    unsized = file(b"four", Content_Length=None)
    ran = crawl({"/pub/": listing("a", "b"), "/pub/a": file(b"four"), "/pub/b": unsized})
    assert (ran.status, ran.err.count("indexed without hashes")) == (0, 2)
    assert {(r["filename"], r["size"], r["md5"]) for r in found()} == {
        ("a", 4, None),
        ("b", None, None),
    }


def test_no_hash_asks_only_for_what_the_listing_lacks(crawl, server):
    def refusing_head(request):
        return page("No", 405) if request.command == "HEAD" else file(b"iso")

    routes = {"/pub/": listing(("a", f"{DATE} 7"), "b", "c"), "/pub/b": file(b"bb")}
    assert crawl(routes | {"/pub/c": refusing_head}, "--no-hash").status == 0
    assert (server.paths("HEAD"), server.paths()) == (["/pub/b", "/pub/c"], ["/pub/", "/pub/c"])
    assert sorted((row["size"], row["sha256"]) for row in found()) == [
        (2, None),
        (3, None),
        (7, None),
    ]


def test_second_crawl_reads_only_what_changed_unless_told_to_rehash(crawl, server):
    routes = {"/pub/": listing("a", "b"), "/pub/a": file(b"a"), "/pub/b": file(b"b")}
    crawl(routes)
    assert "0 new, 0 changed, 2 unchanged" in crawl(routes).out
    assert server.paths() == ["/pub/"]
    routes |= {"/pub/a": file(b"A"), "/pub/b": file(b"longer")}
    assert "0 new, 1 changed, 1 unchanged" in crawl(routes).out
    assert "0 new, 1 changed, 1 unchanged" in crawl(routes, "--rehash").out
    assert names("status:replaced") == ["a", "b"]


def test_max_depth_option_ends_complete_but_the_default_limit_does_not(crawl, server, settings):
    server.default = lambda request: listing((f"f{len(request.path)}", f"{DATE} 1"), "d/")
    assert crawl({}, "--max-depth", 0, "--no-hash").status == 0
    assert server.paths() == ["/pub/"]
    settings.MAX_DEPTH = 2
    ran = crawl({}, "--no-hash")
    assert (ran.status, len(found())) == (3, 3)
    assert "past the limit of 2 levels" in ran.err


def test_requests_run_side_by_side_up_to_the_limit(crawl, server):
    meeting = threading.Barrier(3, timeout=20)
    ports = set()

    def when_three_have_asked(request):
        ports.add(request.client_address[1])
        meeting.wait()
        return file(b"x")

    server.default = when_three_have_asked
    routes = {"/robots.txt": page("", 404), "/pub/": listing(*"abcdef")}
    assert crawl(routes, "--connections", 3).status == 0
    assert len(ports) == 3


@pytest.mark.parametrize("after", ["0", formatdate(0, usegmt=True), None])
def test_rate_limit_is_waited_out(crawl, monkeypatch, after):
    monkeypatch.setattr(client, "FIRST_BACKOFF_SECONDS", 0.01)
    replies = [file(b"a"), Reply(b"", 503, {"Retry-After": after}), Reply(b"", 429)]
    assert crawl({"/pub/": listing("a"), "/pub/a": lambda request: replies.pop()}).status == 0
    assert found()[0]["md5"] == hashes("a")["md5"]


def test_pause_over_budget_ends_as_incomplete(crawl, server):
    routes = {"/pub/": listing("a/", "b/"), "/pub/a/": Reply(b"", 429, {"Retry-After": "9999"})}
    ran = crawl(routes, "--connections", 1)
    assert (ran.status, server.paths()) == (3, ["/pub/", "/pub/a/"])
    assert "asks for a pause" in ran.err


def test_robots_rules_are_obeyed_and_reported(crawl, server):
    routes = {
        "/robots.txt": redirect("/rules.txt"),
        "/rules.txt": file(b"User-agent: *\nDisallow: /pub/tmp/\nDisallow: /*.key$"),
        "/pub/": listing("tmp/", "a.key"),
        "/pub/tmp/": listing(),
        "/pub/a.key": file(b"k"),
    }
    ran = crawl(routes)
    assert (ran.status, server.paths()) == (0, ["/pub/", "/rules.txt"])
    assert "2 skipped for robots.txt" in ran.out
    assert found()[0]["sha256"] is None
    crawl(routes, "--ignore-robots")
    assert sorted(request.path for request in server.requests) == [
        "/pub/",
        "/pub/a.key",
        "/pub/tmp/",
    ]


def test_failing_robots_file_postpones_the_crawl(crawl, server):
    ran = crawl({"/robots.txt": page("", 500), "/pub/": listing("a")})
    assert (ran.status, server.paths()) == (1, [])
    assert "--ignore-robots" in ran.err


def test_nothing_readable_ends_with_status_1(crawl):
    assert (
        crawl({"/pub/": page('<h1>Welcome</h1><a href="../">..</a><a href="a">a</a>')}).status == 1
    )
    ran = run("crawl", f"http://127.0.0.1:{free_port()}/")
    assert ran.status == 1
    assert "Connection refused" in ran.err


@pytest.mark.parametrize(
    "arguments", [["files.example.org"], ["http://a.example/", "--max-depth=-1"]]
)
def test_bad_usage_ends_with_status_2(arguments):
    assert run("crawl", *arguments).status == 2
