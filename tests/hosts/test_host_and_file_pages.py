import pytest

from search.models import HostSummary
from tests.support.index import day, found, hashes, run, store
from tests.support.pages import filenames, get, text

pytestmark = pytest.mark.usefixtures("rules")

HOST = "files.example.org"


@pytest.mark.parametrize("large", [3, 1000])
def test_tree_adds_up_each_folder_and_follows_changes(client, monkeypatch, large):
    monkeypatch.setattr("search.hosts.summary.LARGE_HOST_FILES", large)
    sizes = {"/top": 1, "/a/db.sql": 10, "/a/b%20c/x": 100, "/a/b%20c/d/y": None, "/ab/z": 1000}
    store(*({"url": url, "size": size} for url, size in sizes.items()))
    store({"url": "/ab/z", "status": "gone"})
    assert HostSummary.objects.exists() == (large == 3)
    host = client.get(f"/api/v1/hosts/{HOST}").json()
    assert (host["files"], host["size"], host["exposures"][0]["count"]) == (4, 111, 1)
    folder = client.get(f"/api/v1/hosts/{HOST}/files", {"path": "a"}).json()
    assert (folder["files"], folder["folders"]) == (
        3,
        [{"path": "/a/b c/", "files": 2, "size": 100, "files_of_unknown_size": 1}],
    )

    page, visited = get(client, f"/host/{HOST}"), []
    while links := page.xpath("//table[@class='folders']//a/@href"):
        page = get(client, links[0])
        visited += filenames(page)
    assert visited == ["db.sql", "x", "y"]


def test_related_hosts_rank_by_rare_contents_and_ignore_stock_files(client):
    run("demo")
    stock = found("known:true extension:py")[:30]
    hosts_with_changed_files = {
        "me": "abcde",
        "twin": "ab",
        "crowd1": "cde",
        "crowd2": "cde",
        "library": "",
    }
    store(
        *(
            {"url": f"https://{h}.example/{c}", **hashes(c)}
            for h, cs in hosts_with_changed_files.items()
            for c in cs
        ),
        *({"url": f"https://{h}.example/empty", **hashes("")} for h in hosts_with_changed_files),
        *(
            {"url": f"https://{h}.example/lib/{n}.py", "sha256": row["sha256"]}
            for h in ("me", "library")
            for n, row in enumerate(stock)
        ),
    )
    results = client.get("/api/v1/hosts/me.example/related").json()["results"]
    assert [(r["host"], r["score"], [f["filename"] for f in r["files"]]) for r in results] == [
        ("twin.example", 2, ["a", "b"]),
        ("crowd1.example", 1.5, ["c", "d", "e"]),
        ("crowd2.example", 1.5, ["c", "d", "e"]),
    ]
    assert "twin.example" in text(get(client, "/host/me.example/related"))


@pytest.mark.parametrize("kind", ["sha256", "sha1", "md5"])
def test_file_page_has_every_place_and_time_by_any_hash(client, kind):
    store(
        {"url": "/a", "last_seen": day(1), "size": 1, **hashes("x")},
        {"url": "/a", "last_seen": day(2), **hashes("y")},
        {"url": "https://b.example/a", "last_seen": day(3), "status": "gone", **hashes("x")},
        {"url": "/b", "last_seen": day(4), **hashes("x", "sha256")},
    )
    digest = hashes("x")[kind].upper()
    answer = client.get(f"/api/v1/files/{digest}").json()
    assert (
        answer.items() >= (hashes("x") | {"size": 1, "places": 3, "present": 1, "hosts": 2}).items()
    )
    assert answer["names"] == [{"name": "a", "count": 2}, {"name": "b", "count": 1}]
    assert filenames(get(client, f"/file/{digest}")) == ["b", "a", "a"]


def test_contents_that_share_an_md5_are_told_apart(client):
    md5 = hashes("x", "md5")
    store(*({"url": f"/{c}", **hashes(c, "sha256"), **md5} for c in "xy"))
    assert "Different contents share this hash" in text(get(client, f"/file/{md5['md5']}"))
    assert filenames(get(client, f"/file/{hashes('y')['sha256']}")) == ["y"]


@pytest.mark.parametrize("path", ["/file/" + "0" * 32, "/file/xyz", "/host/no.example/report"])
def test_unknown_host_or_hash_is_404(client, path):
    assert client.get(path).status_code == 404


def test_folders_search_link_finds_only_what_is_under_it(client):
    store('/li"b/a', '/li"b/deep/b', '/usr/li"b/c')
    [link] = get(client, f"/host/{HOST}/files", path='/li"b/').xpath("//p[@class='totals']/a/@href")
    assert filenames(get(client, link)) == ["b", "a"]


def test_each_fact_of_a_host_links_to_its_search(client):
    store({"url": "/a", "ip": "192.0.2.1", "country": "CA", "asn": 64500}, "https://b.example/b")
    links = get(client, "/host/files.example.org").xpath("//header[@class='heading']//a/@href")
    assert [filenames(get(client, link)) for link in links] == [["a"]] * 3
    assert "no file on a host with" in client.get("/host/example.org").text
