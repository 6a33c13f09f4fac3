"""Pages, budgets, passwords, certificates and the address guard. Every server is on loopback."""

import errno
import ipaddress
import socket
import time

import pytest
from django.core import serializers

from search.crawl import crawler, directories
from search.crawl.options import CrawlOptions
from search.http.guard import Guard, is_public
from search.http.options import ConnectionOptions
from search.models import Host, Observation, Scan
from search.monitoring.scans import run_scan
from search.values.hosts import parse_address
from search.values.urls import parse_url
from tests.support.index import found, names, run
from tests.support.servers import Reply, file, listing, page, redirect

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.cases_once]

TITLE = "<title>Index of /pub/</title>"


@pytest.fixture
def tree(server):
    server.routes = {"/pub/": listing("a.txt", "b.iso", "logs/"), "/pub/logs/": listing("c.txt")}
    server.default = lambda r: page("", 404) if r.path == "/robots.txt" else file(b"12345")
    return f"{server.url}/pub/"


def bucket(*keys, tail=""):
    items = "".join(
        f"<CommonPrefixes><Prefix>{key}</Prefix></CommonPrefixes>"
        if key.endswith("/")
        else f"<Contents><Key>{key}</Key><Size>1</Size><LastModified>2025-01-01T00:00:00.000Z"
        "</LastModified></Contents>"
        for key in keys
    )
    return Reply(f"<ListBucketResult>{items}{tail}</ListBucketResult>".encode())


MORE = "<IsTruncated>true</IsTruncated>"


@pytest.mark.parametrize(
    "routes",
    [
        {
            "/pub/": page(f'{TITLE}<a href="a">a</a><a href="?page=2">Next</a>'),
            "/pub/?page=2": page(f'{TITLE}<a href="d/">d/</a><a href="?page=1">Back</a>'),
            "/pub/?page=1": page(f'{TITLE}<a href="a">a</a><a href="?page=2">Next</a>'),
            "/pub/d/": listing("b"),
        },
        {"/pub/": bucket("a", tail=MORE), "/pub/?marker=a": bucket("d/b")},
        {
            "/pub/": bucket("a", tail=f"{MORE}<NextContinuationToken>t+/=</NextContinuationToken>"),
            "/pub/?list-type=2&continuation-token=t%2B%2F%3D": bucket(
                "d/", tail="<Delimiter>/</Delimiter>"
            ),
            "/pub/?list-type=2&delimiter=%2F&prefix=d%2F": bucket("d/b"),
        },
        {
            "/pub/": page(f'{TITLE}<a href="a">a</a><a href="?dir=d">d</a>'),
            "/pub/?dir=d": page('<a href="?dir=">..</a><a href="d/b">b</a><h1>Index of d</h1>'),
        },
    ],
    ids=["html", "s3-v1", "s3-v2", "script"],
)
def test_every_page_is_read_and_so_are_directories_on_a_later_one(server, routes):
    server.routes = routes | {"/pub/a": file(b"a"), "/pub/d/b": file(b"b")}
    assert run("crawl", f"{server.url}/pub/")[::2] == (0, "")
    assert sorted(row["url"].removeprefix(server.url) for row in found("hash:*")) == [
        "/pub/a",
        "/pub/d/b",
    ]
    assert len(server.paths()) == len(set(server.paths()))


@pytest.mark.parametrize(
    ("second", "cause"),
    [(bucket("a", tail=MORE), "round in a circle"), (page("", 403), "further page")],
)
def test_paging_that_repeats_or_fails_is_incomplete(server, second, cause):
    server.routes = {"/pub/": bucket("a", tail=MORE), "/pub/?marker=a": second}
    ran = run("crawl", f"{server.url}/pub/", "--no-hash")
    assert (ran.status, cause in ran.err, names("")) == (3, True, ["a"])


def test_file_behind_a_download_script_is_found_by_its_own_name(server):
    link = "index.php?dir=&file=db.sql"
    server.routes = {
        "/index.php": page(f'{TITLE}<a href="{link}">db.sql</a>'),
        f"/{link}": file(b"x"),
    }
    run("crawl", f"{server.url}/index.php")
    assert [row["url"] for row in found("filename:=db.sql hash:*")] == [f"{server.url}/{link}"]
    assert found(f"{server.url}/{link}") == found()


def test_file_that_only_its_icon_made_a_directory_is_still_indexed(server):
    server.routes = {
        "/": page(f'{TITLE}<li class="dir-item"><a href="README">README</a>'),
        "/README": file(b"x"),
    }
    assert (run("crawl", server.url).status, names("hash:*")) == (0, ["README"])


def test_page_that_trickles_for_ever_is_ended(server, monkeypatch):
    monkeypatch.setattr(directories, "MAX_PAGE_SECONDS", 1)

    def trickle(request):
        request.wfile.write(
            b"HTTP/1.1 200 OK\r\n\r\n" + listing("a").body + b'<pre><a href="cut">cut</a> 12'
        )
        for _ in range(600):
            request.wfile.write(b" ")
            time.sleep(0.05)

    server.routes = {"/": trickle, "/a": file(b"a")}
    ran = run("crawl", server.url)
    assert (ran.status, "took over 1 seconds" in ran.err, names("")) == (3, True, ["a"])


@pytest.mark.parametrize(
    ("patterns", "left"),
    [(["*.iso"], "a.txt c.txt"), (["logs"], "a.txt b.iso"), (["logs/*.txt", "a*"], "b.iso")],
)
def test_exclusions_are_never_requested(server, tree, patterns, left):
    assert run("crawl", tree, *(f"--exclude={pattern}" for pattern in patterns)).status == 0
    assert names("") == left.split() == [p.split("/")[-1] for p in server.paths() if p[-1] != "/"]


@pytest.mark.parametrize(
    ("option", "status", "count"),
    [("--max-files=2", 3, 2), ("--max-files=3", 0, 3), ("--max-bytes=7", 3, 1)],
)
def test_budgets_keep_what_was_found(tree, option, status, count, monkeypatch):
    # Long enough for the next file to arrive while the last is still on its way to the index.
    monkeypatch.setattr("search.crawl.files._HANDOVER_SECONDS", 0.1)
    ran = run("crawl", tree, option, "--connections=1")
    assert (ran.status, len(found()), "budget" in ran.out) == (status, count, bool(status))


def test_each_crawl_within_a_budget_of_bytes_reads_more(server):
    sizes = {"a": 2_000_000, "b": 600_000, "c": 600_001, "d": 600_002}
    date = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    server.routes = {"/": listing(*sizes)}
    server.routes |= {f"/{name}": Reply(b"x" * size, 200, date) for name, size in sizes.items()}
    for count in (1, 2, 3):
        ran = run("crawl", server.url, "--max-bytes=1MB")
        assert (ran.status, len(names("hash:*"))) == (3, count)
    assert "/a: indexed as listed, but not read: it is larger than the whole budget" in ran.err


def test_rate_holds_requests_back_until_the_time_budget_ends_the_crawl(server, tree, monkeypatch):
    monkeypatch.setattr(crawler, "HEARTBEAT_SECONDS", 0.1)
    ran = run("crawl", tree, "--rate=0.01", "--max-seconds=1")
    assert (len(server.requests), "budget of 1 seconds" in ran.out) == (1, True)
    assert ran.status == 3


@pytest.mark.parametrize("in_url", [True, False])
def test_password_is_sent_and_reaches_no_record_or_message(server, monkeypatch, in_url):
    routes = {"/pub/": listing("a", "broken/"), "/pub/a": file(b"a")}
    server.default = lambda request: (
        routes.get(request.path, page("", 404))
        if request.headers["Authorization"] == "Basic bWU6aHVudGVyQDI="
        else page("", 401)
    )
    monkeypatch.setenv("FILESEARCH_PASSWORD", "hunter@2")
    url = f"{server.url}/pub/"
    ran = run("crawl", *([url.replace("//", "//me:hunter%402@")] if in_url else [url, "--user=me"]))
    assert names("hash:*") == ["a"]
    stored = serializers.serialize(
        "json", [*Scan.objects.all(), *Host.objects.all(), *Observation.objects.all()]
    )
    assert "hunter" not in stored + ran.out + ran.err


def test_untrusted_certificate_needs_ca_file_or_insecure(secure):
    url = f"{secure.url}/pub/"
    ran = run("crawl", url)
    assert (ran.status, secure.requests) == (1, [])
    assert all(word in ran.err for word in ("self", "--ca-file", "--insecure"))
    assert run("crawl", url, "--ca-file", secure.certificate).status == 0
    assert run("crawl", url, "--insecure").status == 0
    assert run("crawl", url, "--ca-file", __file__).status == 2


def test_upgrade_to_https_is_followed_and_the_reverse_is_not(server, secure):
    server.default = lambda request: redirect(secure.url + request.path, 301)
    assert run("crawl", f"{server.url}/pub/", "--insecure").status == 0
    assert [row["url"] for row in found()] == [f"{secure.url}/pub/a"]
    server.default = page("", 403)
    assert "1 unlisted but still there" in run("crawl", f"{server.url}/pub/", "--insecure").out
    server.requests.clear()
    secure.routes["/pub/"] = redirect(f"{server.url}/pub/")
    ran = run("crawl", f"{secure.url}/pub/", "--insecure")
    assert (ran.status, "out of bounds" in ran.err, server.requests) == (3, True, [])


@pytest.fixture
def resolver(monkeypatch):
    """A list of the answers to give, in turn. The last is repeated."""
    answers, real = [], socket.getaddrinfo

    def resolve(host, port, *arguments, **options):
        if not str(host).endswith(".example"):
            return real(host, port, *arguments, **options)
        addresses = answers.pop(0) if answers[1:] else answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port)) for a in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return answers


def guarded_scan(url, *networks):
    allowed = [ipaddress.ip_network(network) for network in networks]
    return run_scan(parse_url(url), CrawlOptions(ConnectionOptions(private_networks=allowed)))[0]


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.example", "[::ffff:127.0.0.1]"])
def test_guard_keeps_a_url_from_the_site_off_private_addresses(server, tree, resolver, host):
    resolver.append(["127.0.0.1"])
    url = tree.replace("127.0.0.1", host)
    scan = guarded_scan(url, "127.0.0.2/32")
    assert (scan.outcome, server.requests) == ("failed", [])
    assert "127.0.0.1 is not a public address" in scan.cause
    assert guarded_scan(url, "127.0.0.0/8").outcome == "complete"


def test_guard_checks_each_connection_against_dns_rebinding(server, tree, resolver, monkeypatch):
    monkeypatch.setattr("aiohttp.connector._DNSCacheTable.__contains__", lambda *_: False)
    server.routes["/robots.txt"] = Reply(b"", 404, {"Content-Length": None, "Connection": "close"})
    resolver += [["127.0.0.1"], ["127.0.0.2"]]
    scan = guarded_scan(tree.replace("127.0.0.1", "rebinds.example"), "127.0.0.1/32")
    assert ("127.0.0.2 is not a public address" in scan.cause, server.paths()) == (True, [])


def test_next_address_of_a_name_is_tried_and_its_spelling_is_canonical(tree, resolver):
    resolver.append(["127.0.0.3", "127.0.0.2", "127.0.0.1"])
    assert (
        guarded_scan(tree.replace("127.0.0.1", "BÜCHER.example"), "127.0.0.0/30").outcome
        == "complete"
    )
    assert [(host.name, host.ip) for host in Host.objects.all()] == [
        ("xn--bcher-kva.example", "127.0.0.1")
    ]


@pytest.mark.once
def test_which_addresses_are_public():
    """Judged as values. Nothing is connected to."""
    private = (
        "10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1"
    )
    private += " fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: ::10.0.0.1"
    assert [text for text in private.split() if is_public(parse_address(text))] == []
    assert all(is_public(parse_address(text)) for text in ("89.160.20.112", "2a02:d500::1"))
    with pytest.raises(OSError, match="not allowed") as refusal:
        Guard([])((socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", 1)))
    assert refusal.value.errno == errno.EPERM
