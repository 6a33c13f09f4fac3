"""robots.txt, the spelling of URLs, S3's paging and content codings."""

import gzip
import ipaddress
import zlib
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from search.http import client, guard
from search.models import Target
from tests.support.index import found, hashes, names, run, store
from tests.support.servers import Reply, ScriptedServer, file, listing, page, redirect

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.cases_once]

NOTHING_ALLOWED = file(b"User-agent: *\nDisallow: /")


@pytest.fixture
def other():
    with ScriptedServer(address=("127.0.0.2", 0)) as other:
        other.routes = {"/robots.txt": redirect("/rules"), "/rules": NOTHING_ALLOWED}
        yield other


def test_robots_rules_on_another_server_are_obeyed_and_it_gets_no_password(server, other):
    server.routes = {"/robots.txt": redirect(f"{other.url}/robots.txt"), "/pub/": listing("a")}
    ran = run("crawl", f"{server.url}/pub/".replace("//", "//me:pw@"))
    assert ("robots.txt forbids" in ran.err, server.paths()) == (True, [])
    assert ["Authorization" in r.headers for r in server.requests + other.requests] == [1, 0, 0]


def test_robots_redirect_goes_through_the_guard_and_unknown_rules_stop_the_scan(
    scan, other, server
):
    assert scan({"/robots.txt": redirect(f"{other.url}/rules")})[0] == "failing"
    assert (other.requests, server.paths()) == ([], [])


def test_plain_crawl_guards_that_redirect_too(server, other, monkeypatch):
    monkeypatch.setattr(guard, "_PRIVATE_RANGES", [])
    server.routes = {"/robots.txt": redirect(f"{other.url}/rules"), "/pub/": listing("a")}
    ran = run("crawl", f"{server.url}/pub/")
    assert (ran.status, "not a public address" in ran.err, other.requests) == (1, True, [])


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [("File", 0), ("FileSearch*", 0), ("FileSearchEngineX", 0), ("filesearchengine/9 # us", 1)],
)
def test_robots_group_applies_only_if_it_has_our_whole_name(server, agent, is_ours):
    rules = f"User-agent: {agent}\rDisallow: /\r\rUser-agent: *\rDisallow: /private"
    server.routes = {"/robots.txt": file(rules.encode()), "/pub/": listing()}
    run("crawl", f"{server.url}/pub/")
    assert server.paths() == ["/pub/"] * (not is_ours)


@pytest.mark.parametrize("folder", ["grp%2Fproj", "a%40b", "a@b", "c++", "c%2b%2b", "%7Eme"])
def test_start_is_sent_as_given_and_so_is_what_lies_under_it(server, folder):
    top = f"/{folder}/"
    server.routes = {top: listing("sub/"), f"{top}sub/": listing("a"), f"{top}sub/a": file(b"a")}
    assert (run("crawl", server.url + top).status, names("hash:*")) == (0, ["a"])
    server.routes |= {top: page("", 403), f"{top}sub/": page("", 403)}
    assert "1 unlisted but still there" in run("crawl", server.url + top).out


def test_target_is_saved_scanned_and_checked_as_given(admin_client, server, target, check):
    values = {"owner": "a", "authorised_by": "b", "authorised_until": "2999-01-01"}
    values |= {"url": f"{server.url}/a%2Fb/", "interval_hours": 1, "connections": 1}
    Target.objects.all().delete()
    admin_client.post("/admin/search/target/add/", values)
    server.routes = {"/a%2Fb/": listing("x.sql"), "/a%2Fb/x.sql": file(b"x")}
    run("worker", "--once")
    assert check() == {"x.sql": "reachable"}


def test_redirect_to_another_spelling_is_followed(server):
    server.routes = {
        "/pub/": listing("c%2B%2B/", "a%2Bb"),
        "/pub/c%2B%2B/": redirect("/pub/c++/"),
        "/pub/c++/": listing("a"),
        "/pub/c++/a": file(b"a"),
        "/pub/a%2Bb": redirect("a+b"),
        "/pub/a+b": file(b"b"),
    }
    assert (run("crawl", f"{server.url}/pub/").status, names("hash:*")) == (0, ["a", "a+b"])


def test_encoded_dot_segments_are_not_passed_on(server):
    server.routes = {"/pub/": redirect("/private/..%2Fpub/x/"), "/pub/x/": listing()}
    run("crawl", f"{server.url}/pub/")
    assert server.paths() == ["/pub/", "/pub/x/"]


def test_webhook_goes_to_the_path_as_given(admin_client, server, settings):
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    path = "/hook/a%2Fb@c:d+e%40?k=%2B+"
    saved = {"name": "x", "q": "", "webhook_url": server.url + path}
    admin_client.post("/api/v1/saved-searches", saved, "application/json")
    store("/a")
    run("worker", "--once")
    assert server.paths("POST") == [path]


def bucket(keys, *, empty_pages=0, failures=(), encodes=True):
    """Two keys a page, after so many empty pages. Each page in `failures` first answers 500."""
    failures = set(failures)

    def answer(request):
        asked = {k: v[0] for k, v in parse_qs(urlsplit(request.path).query).items()}
        if (number := int(asked.get("marker", 0))) in failures:
            failures.remove(number)
            return Reply(b"<Error/>", 500)
        is_encoded = encodes and asked.get("encoding-type") == "url"
        start = 2 * (number - empty_pages)
        shown = keys[start : start + 2] if start >= 0 else []
        body = "<EncodingType>url</EncodingType>" * is_encoded + "".join(
            f"<Contents><Key>{quote(key) if is_encoded else key.replace(chr(1), '&#x1;')}</Key>"
            "<Size>1</Size><LastModified>2025-01-01T00:00:00Z</LastModified></Contents>"
            for key in shown
        )
        if start + 2 < len(keys):
            body += f"<IsTruncated>true</IsTruncated><NextMarker>{number + 1}</NextMarker>"
        return Reply(f"<ListBucketResult>{body}</ListBucketResult>".encode())

    return answer


@pytest.mark.parametrize(
    "trouble", [{}, {"encodes": False}, {"failures": [0, 1]}, {"empty_pages": 40}], ids=str
)
def test_every_key_of_a_bucket_is_read(server, monkeypatch, trouble):
    monkeypatch.setattr(client, "FIRST_BACKOFF_SECONDS", 0)
    keys = ["a\x01b", "c d", "e+f", "g\x01", "h"]
    server.routes, server.default = {"/robots.txt": page("", 404)}, bucket(keys, **trouble)
    assert (run("crawl", server.url, "--no-hash")[::2], names("")) == ((0, ""), keys)
    assert all("encoding-type=url" in path for path in server.paths() if "marker" in path)


ROWS = b"INSERT INTO t VALUES (1);\n" * 100
PACKED = gzip.compress(ROWS)


@pytest.mark.parametrize(
    ("name", "listed_size", "body", "coding", "content"),
    [
        ("db.sql", "", PACKED, "gzip", ROWS),
        ("db.sql", len(ROWS), PACKED, "x-gzip", ROWS),
        ("db.sql", "2.5K", zlib.compress(ROWS), "deflate", ROWS),
        ("db.sql", "", gzip.compress(ROWS[:9]) + gzip.compress(ROWS[9:]), "gzip", ROWS),
        ("stored.js", len(PACKED), PACKED, "gzip", PACKED),
        ("db.tgz", "", PACKED, "gzip", PACKED),
        ("db.gz", len(PACKED), gzip.compress(PACKED), "gzip", PACKED),
        ("db.gz", "", gzip.compress(PACKED), "gzip", None),
        ("db.sql", "", PACKED[:-9], "gzip", None),
        ("db.sql", "", b"\x0b\x00", "br", None),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_compressed_response_gives_the_files_true_hash_or_none(
    server, name, listed_size, body, coding, content
):
    server.routes = {
        "/": listing((name, listed_size)),
        f"/{name}": file(body, Content_Encoding=coding),
    }
    assert [run("crawl", server.url).status for _ in range(2)] == [0 if content else 3] * 2
    [row] = found()
    assert (row["md5"], row["size"]) == (
        (hashes(content)["md5"], len(content)) if content else (None, None)
    )


def test_compressed_length_is_not_taken_for_the_size(server):
    server.routes = {"/": listing("db.sql"), "/db.sql": file(PACKED, Content_Encoding="gzip")}
    run("crawl", server.url, "--no-hash")
    assert [row["size"] for row in found()] == [None]


def test_listing_in_several_gzip_members_is_read_to_its_end(server):
    body = listing(*(f"f{number}" for number in range(50))).body
    members = b"".join(gzip.compress(body[at : at + 100]) for at in range(0, len(body), 100))
    server.default = file(b"x")
    server.routes = {"/": Reply(members + b"\0\0", 200, {"Content-Encoding": "gzip"})}
    assert (run("crawl", server.url).status, len(found())) == (0, 50)


def test_asctime_date_in_a_header_is_read(server):
    server.routes = {"/": listing("a"), "/a": file(b"a", Last_Modified="Sun Nov  6 08:49:37 1994")}
    run("crawl", server.url)
    assert found()[0]["modified"] == "1994-11-06T08:49:37Z"
