"""Crawl listings with unusual rows, and listings in XML."""

import pytest

from search.models import Scan
from tests.support.index import found, hashes, names, run
from tests.support.programs import sample
from tests.support.servers import Reply, file, listing, page

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.cases_once]

TITLE = "<title>Index of /pub/</title>"


def paths(server):
    return sorted(row["url"].removeprefix(server.url) for row in found())


@pytest.mark.parametrize("options", [[], ["--no-hash"]])
@pytest.mark.parametrize("row", ["docs", "site.example", ("docs", "2024-03-05 14:07  4096")])
def test_folder_that_answers_with_no_slash_is_entered(server, row, options):
    name = row if isinstance(row, str) else row[0]
    server.routes = {
        "/pub/": listing(row, "about"),
        "/pub/about": page("<h1>About</h1>"),
        f"/pub/{name}": listing("db.sql"),
        f"/pub/{name}/db.sql": file(b"x"),
    }
    assert run("crawl", f"{server.url}/pub/", *options).status == 0
    assert paths(server) == ["/pub/about", f"/pub/{name}/db.sql"]


def test_saved_copy_of_a_listing_is_a_file(server):
    copy = listing("x")
    rows = listing("old.html", ("copy", f"2024-03-05 14:07  {len(copy.body)}"))
    server.routes = {"/pub/": rows, "/pub/old.html": copy, "/pub/copy": copy}
    assert (run("crawl", f"{server.url}/pub/").status, names("hash:*")) == (0, ["copy", "old.html"])


def test_unusable_row_is_reported_and_the_scan_is_incomplete(server):
    server.routes = {"/pub/": page(f'{TITLE}<pre><a href="javascript:get(1)">db.sql</a>  6K</pre>')}
    ran = run("crawl", f"{server.url}/pub/")
    assert (ran.status, 'the row "db.sql"' in ran.err) == (3, True)
    assert Scan.objects.get().could_not_look


def test_depth_of_a_scripts_files_is_that_of_their_page(server):
    links = '<a href="top/a.txt">a.txt</a><a href="?dir=top/sub">sub</a>'
    server.routes = {"/pub/?dir=top": page(TITLE + links), "/pub/top/a.txt": file(b"a")}
    assert run("crawl", f"{server.url}/pub/?dir=top", "--max-depth=0").status == 0
    assert (names(""), server.paths()) == (["a.txt"], ["/pub/?dir=top", "/pub/top/a.txt"])


def test_depth_in_a_bucket_counts_from_its_prefix(server):
    keys = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in ("d/a", "d/e/b"))
    server.default = file(b"x")
    bucket = Reply(f"<ListBucketResult><Prefix>d/</Prefix>{keys}</ListBucketResult>".encode())
    server.routes = {"/?prefix=d/": bucket}
    run("crawl", f"{server.url}/?prefix=d/", "--max-depth=0")
    assert names("") == ["a"]


@pytest.mark.parametrize(
    ("name", "start", "status", "expected"),
    [
        ("raw-hash-sign.html", "/pub/", 0, ["/pub/a.txt", "/pub/take%232"]),
        ("links-double-slash.html", "/", 0, ["/Makefile", "/notes.txt"]),
        ("azure.xml", "/box/", 0, ["/box/docs/db.sql"]),
        ("files-linked-elsewhere.html", "/browse/", 3, []),
        ("says-incomplete.html", "/browse/", 3, []),
    ],
)
def test_sample(server, name, start, status, expected):
    server.routes = {start: page(sample(f"faults/{name}").read_bytes())}
    server.default = lambda request: listing() if request.path[-1] == "/" else file(b"x")
    assert (run("crawl", server.url + start).status, paths(server)) == (status, expected)
    assert ("/pub/C%23/" in server.paths()) == (name == "raw-hash-sign.html")


def test_azure_container_is_read_through_its_pages_with_its_md5s(server):
    def blobs(name, marker):
        blob = f"""<Blob><Name>{name}</Name><Properties><Content-Length>1</Content-Length>
            <Last-Modified>Tue, 05 Mar 2024 14:07:00 GMT</Last-Modified>
            <Content-MD5>DMF1ucDxtqgxw5niaXcmYQ==</Content-MD5></Properties></Blob>"""
        inside = f"<Blobs>{blob}</Blobs><NextMarker>{marker}</NextMarker>"
        return Reply(f"<EnumerationResults>{inside}</EnumerationResults>".encode())

    start = "/box?restype=container&comp=list"
    server.routes = {start: blobs("a", "next"), f"{start}&marker=next": blobs("d/b", "")}
    assert run("crawl", server.url + start, "--no-hash").status == 0
    assert paths(server) == ["/box/a", "/box/d/b"]
    assert names(f"md5:{hashes('a')['md5']}") == ["a", "b"]
