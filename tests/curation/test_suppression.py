from ipaddress import ip_network

import pytest

from search.alerts.evaluation import evaluate, newest_classified_id
from search.hosts import summary
from search.models import (
    AlertDigest,
    File,
    Host,
    Installation,
    Name,
    Observation,
    PackageFile,
    PackageMember,
    SavedSearch,
    Scan,
    Suppression,
    Target,
)
from search.models.suppression import Suppressed
from search.monitoring.targets import save_target
from search.store.deleting import delete_files
from search.store.editing import correct_host
from search.values.urls import parse_url
from tests.support.index import BASE, found, hashes, names, run, store
from tests.support.packages import SITE, serve, wheel
from tests.support.pages import get, text
from tests.support.servers import file, listing, page, redirect

pytestmark = [pytest.mark.django_db, pytest.mark.searches]

A = hashes("a")
URLS = [
    "https://example.org/a/1",
    "http://example.org/a/b/2",
    "https://example.org:8443/a/3",
    "https://example.org/ab/4",
    "https://example.org/A/5",
    "https://example.org/a",
    "https://www.example.org/a/6",
    "https://badexample.org/a/7",
    "https://example.org/get?file=8.sql",
    "https://example.org/get?file=9.sql",
    "https://example.org/caf%C3%A9_%25/10",
    "https://xn--bcher-kva.example/11",
]


def suppress(target, *options):
    ran = run("suppress", target, "--reason", "Asked to", *options)
    assert (ran.status, ran.err) == (0, "")
    return ran.out


@pytest.mark.parametrize(
    ("target", "hidden"),
    [
        ("EXAMPLE.org.", [0, 1, 2, 3, 4, 5, 6, 8, 9, 10]),
        ("*.www.example.org", [6]),
        ("bücher.example", [11]),
        ("https://example.org/a/", [0, 1, 5]),
        ("http://example.org/a", [0, 1, 5]),
        ("https://example.org/a/1", [0]),
        ("https://example.org:8443/", [2]),
        ("https://example.org", [0, 1, 3, 4, 5, 8, 9, 10]),
        ("https://example.org/get?file=8.sql", [8]),
        ("https://example.org/cafe\u0301_%25/", [10]),
    ],
)
def test_target_hides_just_what_it_names_also_after_an_import_until_lifted(target, hidden):
    store(*URLS[:6])
    suppress(target)
    store(*URLS)
    expected = [URLS[i] for i in hidden]
    assert [row["url"] for row in found()] == [url for url in URLS if url not in expected]
    assert [url for url in URLS if Suppressed.load().hides(parse_url(url))] == expected
    assert f" {len(hidden)} observation" in suppress(target)
    assert (run("suppress", target, "--lift").status, len(found())) == (0, len(URLS))


@pytest.mark.parametrize("kind", A)
def test_any_hash_hides_its_content_and_keeps_files_with_none(kind):
    store({"url": "/a", **A}, {"url": "/b", **hashes("b")}, "/c")
    suppress(A[kind].upper())
    assert names("status:any") == ["b", "c"]


def test_hash_that_only_an_observation_has_hides_it():
    store({"url": "/a", "sha256": A["sha256"]})
    store({"url": "/a", "md5": A["md5"]}, "/b")
    suppress(A["md5"])
    assert names("") == ["b"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["example.org"], 2, "Give a --reason"),
        (["example.org/a", "--reason=x"], 2, "not a host name, a whole hash, or a URL"),
        ([A["sha256"][1:], "--reason=x"], 2, "not a whole hash"),
        (["example.org", "--lift"], 1, "is not suppressed"),
    ],
)
def test_bad_usage_suppresses_nothing(arguments, status, message):
    ran = run("suppress", *arguments)
    assert (ran.status, message in ran.err, Suppression.objects.count()) == (status, True, 0)


@pytest.mark.parametrize("by", ["host", "url", "hash"])
def test_no_output_shows_it(
    transactional_db, rules, admin_client, server, monkeypatch, mailoutbox, by
):
    monkeypatch.setattr(summary, "LARGE_HOST_FILES", 1)
    secret, shared = hashes("secret"), hashes("shared")
    other = {"url": "https://other.example/b.txt", **shared}
    store(other, *([{"url": "https://other.example/c.txt", **secret}] if by == "hash" else []))
    saved = admin_client.post(
        "/api/v1/saved-searches", {"name": "a", "q": "", "email": "a@example.org"}
    )
    server.routes = {
        "/": listing("hush/", "open.txt"),
        "/open.txt": file(b"shared"),
        "/hush/": listing("hush.sql", *([] if by == "hash" else ["locked/"])),
        "/hush/hush.sql": file(b"secret"),
    }
    run("crawl", server.url)
    evaluate(SavedSearch.objects.get(), newest_classified_id())
    row_id = Observation.objects.get(name__text="hush.sql").pk
    admin_client.post("/api/v1/findings/accept", {"rule": "backup", "observation": row_id})
    scan, digest = Scan.objects.get().pk, AlertDigest.objects.get().pk
    pages = [
        "/",
        "/?group=content",
        "/?q=severity:high",
        f"/scans/{scan}",
        f"/saved/{saved.json()['id']}",
    ]
    pages += ["/export", "/json", f"/file/{secret['md5']}", f"/api/v1/files/{secret['sha1']}"]
    pages += [
        f"/api/v1/{name}" for name in ("search", "groups", "findings", f"scans/{scan}/differences")
    ]
    pages += [f"/api/v1/saved-searches/{saved.json()['id']}/{digest}"]
    pages += [
        f"{start}/127.0.0.1{end}"
        for start in ("/host", "/api/v1/hosts")
        for end in ("/files", "/report")
    ]

    def leaks():
        bodies = {path: admin_client.get(path).getvalue().decode() for path in pages}
        bodies["lookup"] = admin_client.post(
            "/api/v1/lookup", {"hashes": secret["md5"]}
        ).content.decode()
        bodies["command"] = run("search", "status:any").out
        return [path for path, body in bodies.items() if "hush" in body]

    assert len(leaks()) == len(pages) + 2
    target = {"host": "127.0.0.1", "url": f"{server.url}/hush/", "hash": secret["sha256"]}[by]
    suppress(target)
    assert leaks() == []

    def answer(path):
        return admin_client.get(f"/api/v1/{path}").json()

    left = int(by != "host")
    assert answer("search")["count"] == answer("facets")["examined"] == 1 + left
    assert sum(row["count"] for row in answer("exposures")["results"]) == 0
    assert answer("hosts/other.example/related")["count"] == left
    assert [scan["counts"]["newly_added"] for scan in answer("scans")["results"]] == [1] * left
    assert answer("hosts/127.0.0.1").get("files", 0) == AlertDigest.objects.get().total == left
    assert secret["sha256"] not in admin_client.get(f"/file/{secret['md5']}").content.decode()
    run("worker", "--once")
    assert ["hush" in mail.body for mail in mailoutbox] == [False] * left
    run("suppress", target, "--lift")
    assert answer(f"scans/{scan}")["counts"]["newly_added"] == 2
    assert answer(f"scans/{scan}")["problem_count"] == int(by != "hash")


def test_package_file_at_a_suppressed_url_is_not_listed(client, tmp_path):
    run("packages", "add", wheel(tmp_path, "lib", "1.0", {"lib/a.py": "a"})[0])
    PackageFile.objects.update(url=f"{BASE}/lib.whl")
    assert client.get("/api/v1/packages/local/lib/files").json()["count"] == 1
    suppress(BASE)
    assert client.get("/api/v1/packages/local/lib/files").json()["count"] == 0


def test_package_pages_and_installations_follow(client, tmp_path):
    path, files = wheel(tmp_path, "lib", "1.0", {"lib/a.py": "a", "lib/b.py": "b"})
    serve(files)
    run("packages", "add", path)
    contents = PackageMember.objects.first().package_file.get_absolute_url()
    suppress(A["md5"])
    assert [
        "lib/a.py" in text(get(client, contents)),
        "lib/b.py" in text(get(client, contents)),
    ] == [False, True]
    assert Installation.objects.count() == 1
    suppress(BASE + SITE)
    assert Installation.objects.count() == 0
    run("suppress", BASE + SITE, "--lift")
    assert Installation.objects.count() == 1
    suppress(hashes(path.read_bytes())["md5"])
    assert client.get("/api/v1/packages/local/lib/files").json()["count"] == 0


def test_crawler_stays_out_and_marks_nothing_as_gone(transactional_db, server):
    server.routes = {
        "/": listing("hush/", "hush.txt", "way", "open"),
        "/hush/": listing("a"),
        "/way": redirect("/hush/a"),
        **dict.fromkeys(["/hush/a", "/hush.txt", "/open"], file(b"a")),
    }
    run("crawl", server.url)
    for path in ("/hush/", "/hush.txt"):
        suppress(server.url + path)
    server.requests.clear()
    assert "2 suppressed" in run("crawl", server.url, "--rehash").out
    server.routes["/"] = page("", 403)
    run("crawl", server.url)
    assert [request.path for request in server.requests if "hush" in request.path] == []
    assert not Observation.objects.exclude(status=0).exists()


def test_suppressed_target_is_neither_scanned_nor_shown(transactional_db, server, client, settings):
    settings.ALLOW_NETWORKS = [ip_network("127.0.0.1")]
    save_target(Target(url=server.url, owner="o", authorised_by="a", authorised_until="2999-01-01"))
    suppress("127.0.0.1")
    run("worker", "--once")
    assert "1 suppressed" in run("crawl", server.url).out
    assert server.requests == []
    assert [client.get(f"/api/v1/{name}").json()["count"] for name in ("targets", "scans")] == [
        0,
        0,
    ]


def test_purge_deletes_for_good_and_the_suppression_stays(member):
    rows = {"url": "https://www.hush.example/secret", **A}, "/open"
    store(*rows)
    curator, path = member("curator"), "/admin/search/suppression/"
    curator.post(f"{path}add/", {"target": "hush.example", "reason": "Asked to"})
    chosen = {"action": "purge_selected", "_selected_action": Suppression.objects.get().pk}
    assert "1 observation" in curator.post(path, chosen).content.decode()
    assert Observation.objects.count() == 2
    curator.post(path, chosen | {"post": "yes"})
    assert [model.objects.count() for model in (Observation, Host, Name, File)] == [1, 1, 1, 0]
    store(*rows)
    assert names("status:any") == ["open"]
    assert suppress("hush.example", "--purge").endswith("1 observation deleted\n")
    assert run("suppress", "--list").out.split("\t")[::2] == ["hush.example", "curator"]


def test_purged_content_is_still_known_by_its_other_hashes_and_keeps_corrections(client):
    store({"url": "/a", **A})
    correct_host(Host.objects.get().pk, {"country_code": "NL"})
    suppress(A["sha256"], "--purge")
    assert (delete_files(File.objects.all()), Host.objects.get().country_code) == (0, "NL")
    store({"url": "/b", "md5": A["md5"]})
    assert names("status:any") == []
    paths = [f"/file/{A['sha1']}", "/host/files.example.org"]
    assert [client.get(path).status_code for path in paths] == [404, 404]


@pytest.mark.parametrize("outcome", ["complete", "running"])
def test_message_in_the_scan_of_another_host_is_hidden(client, outcome):
    problems = [f"{BASE}/a: missed", f"{BASE}/b: it redirects to https://hush.example/c"]
    Scan.objects.create(
        url=BASE, started=1, updated=1, outcome=outcome, problems=problems, problem_count=2
    )
    suppress("hush.example")
    run("worker", "--once")
    assert client.get("/api/v1/scans").json()["results"][0]["problems"] == problems[:1]
