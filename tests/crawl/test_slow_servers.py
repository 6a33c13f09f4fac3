"""A server that answers a byte at a time is given up, and that is reported."""

import time

import pytest

from tests.support.index import found, run
from tests.support.servers import file, listing

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.cases_once]

HEADERS = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 100000\r\n\r\n"


def trickle(at_once, slowly):
    def route(request):
        request.wfile.write(at_once)
        for byte in slowly:
            request.wfile.write(bytes([byte]))
            time.sleep(0.02)

    return route


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    monkeypatch.setattr("search.http.responses.SLOW_SECONDS", 0.2)


@pytest.mark.parametrize("start", [b"", b"x" * 50_000], ids=["always", "after a good start"])
def test_slow_file_is_indexed_unread_and_the_others_are_hashed(server, start):
    slow = trickle(HEADERS.replace(b"text/html", b"text/csv") + start, b"x" * 9000)
    server.routes = {"/": listing("slow", "quick"), "/slow": slow, "/quick": file(b"a")}
    ran = run("crawl", server.url)
    assert (ran.status, "/slow: indexed as listed, but not read: it is too slow" in ran.err) == (
        3,
        True,
    )
    assert {row["filename"]: bool(row["sha256"]) for row in found()} == {
        "slow": False,
        "quick": True,
    }


def test_slow_listing_is_a_gap(server):
    server.routes = {"/": listing("a", "slow/"), "/a": file(b"a")}
    server.routes["/slow/"] = trickle(HEADERS + listing("b").body, b" " * 9000)
    ran = run("crawl", server.url)
    assert (ran.status, "it is too slow" in ran.err) == (3, True)


def test_slow_headers_are_given_up(server, monkeypatch):
    monkeypatch.setattr("search.http.client.HEADERS_SECONDS", 2)
    server.routes = {"/": trickle(b"HTTP/1.1 200 OK\r\nX: ", b"x" * 7000)}
    ran = run("crawl", server.url)
    assert (ran.status, "did not answer in time" in ran.err) == (1, True)
