import json

import pytest

from search.models import Package, PackageFile, PackageMember
from search.templatetags.formatting import age, spaced_size
from search.values.times import DAY_SECONDS, format_iso, now
from tests.support.index import hashes, names, run
from tests.support.packages import conda, serve, wheel
from tests.support.pages import filenames, get, text

pytestmark = pytest.mark.django_db

FILES = "/packages/team/example-lib/files"


def entry(version, days_ago, **values):
    subdir = values.pop("subdir", "noarch")
    return {
        "basename": f"{subdir}/example-lib-{version}-260101_h687f018.conda",
        "type": "conda",
        "version": version,
        "labels": ["main"],
        "upload_time": format_iso(now() - days_ago * DAY_SECONDS - 60),
        "attrs": {"subdir": subdir},
    } | values


@pytest.fixture
def publish(tmp_path):
    def publish(*entries, name="example-lib", summary="An <b>example</b>"):
        response = {"name": name, "summary": summary, "owner": {"login": "team"}, "files": entries}
        (tmp_path / "response.json").write_text(json.dumps(response))
        assert run("packages", "add", tmp_path / "response.json").status == 0

    return publish


@pytest.fixture
def four(publish):
    publish(
        entry("0.48.00a14", 1, size=42383, ndownloads=121, download_url="//conda.example/a.conda"),
        entry("0.9", 17, size=42291, ndownloads=0, subdir="linux-64", labels=["main-old", "dev"]),
        entry("0.48", 400, download_url="javascript:alert(1)"),
        entry("0.10", 3, size=10, basename="example_lib-0.10-py3-none-any.whl", type="pypi"),
    )


def rows(page):
    return [[text(cell) for cell in row] for row in page.xpath("//tbody/tr")]


def versions(client, **parameters):
    shown = " ".join(row[2] for row in rows(get(client, FILES, **parameters)))
    answer = client.get(f"/api/v1{FILES}", parameters).json()
    assert " ".join(file["version"] for file in answer["results"]) == shown
    return shown


def test_files_page_shows_each_archives_details(client, four):
    page = get(client, FILES)
    assert (text(page.find(".//h1")), "An <b>example</b>" in text(page)) == ("example-lib", True)
    assert " ".join(text(cell) for cell in page.xpath("//thead//th")) == (
        "Name Type Version Platform Labels Updated Size Downloads Actions"
    )
    first, _, third, last = rows(page)
    assert " | ".join(first[:8]) == (
        "noarch/example-lib-0.48.00a14-260101_h687f018.conda | conda | 0.48.00a14 | noarch | main"
        " | 1 day ago | 41.39 KB | 121"
    )
    assert third[4:8] == ["main-old, dev", "17 days ago", "41.3 KB", "0"]
    assert last[5:8] == ["1 year ago", "", ""]
    assert [a.get("href") for a in page.find_class("external")] == ["https://conda.example/a.conda"]
    assert page.find(".//time").get("title").endswith(" UTC")


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"sort": "version"}, "0.9 0.10 0.48.00a14 0.48"),
        ({"sort": "-version"}, "0.48 0.48.00a14 0.10 0.9"),
        ({"sort": "size"}, "0.10 0.9 0.48.00a14 0.48"),
        ({"sort": "-downloads"}, "0.48.00a14 0.9 0.48 0.10"),
        ({"version": "0.48"}, "0.48"),
        ({"platform": "linux-64"}, "0.9"),
        ({"type": "wheel"}, "0.10"),
        ({"label": "main"}, "0.48.00a14 0.10 0.48"),
        ({"size_min": "1KB", "size_max": "42300"}, "0.9"),
        ({"updated_before": format_iso(now() - 10 * DAY_SECONDS)[:10]}, "0.9 0.48"),
    ],
)
def test_sorts_and_filters_serve_page_and_api_alike(client, four, parameters, expected):
    assert versions(client, **parameters) == expected


@pytest.mark.parametrize("parameters", [{"size_min": "big"}, {"sort": "x"}, {"version": "\0"}])
def test_bad_filter_is_refused(client, four, parameters):
    assert get(client, FILES, status=400, **parameters).find_class("errorlist")
    assert client.get(f"/api/v1{FILES}", parameters).status_code == 400


def test_pages_hold_twenty_five(client, publish, django_assert_max_num_queries):
    publish(*(entry(f"1.{n}", n) for n in range(26)))
    with django_assert_max_num_queries(8):
        page = get(client, FILES)
    assert len(rows(page)) == 25
    assert rows(get(client, FILES + page.xpath("//a[@rel='next']/@href")[0]))[0][2] == "1.25"


def test_catalogue_is_listed_and_searched(client, four, publish):
    publish(entry("1", 1), name="lib", summary="Other")
    assert [row[:4] for row in rows(get(client, "/packages/", q="LIB"))] == [
        ["lib", "team", "1", "1"],
        ["example-lib", "team", "0.48", "4"],
    ]
    assert [p["name"] for p in client.get("/api/v1/packages?q=other").json()["results"]] == ["lib"]
    assert "No package matches" in text(get(client, "/packages/", channel="absent"))
    get(client, "/packages/team/Example_Lib/files")
    get(client, "/packages/team/absent/files", status=404)
    assert client.get("/api/v1/packages/team/a%00/files").status_code == 404


def test_empty_catalogue_says_what_to_do(client):
    assert "filesearch packages add" in text(get(client, "/packages/"))


def test_actions_lead_to_hashes_contents_and_hosts(client, tmp_path):
    archive = conda(tmp_path, "example-lib-1.0-0", {"lib/<i>a.txt": "a", "lib/b.txt": "b"})
    run("packages", "add", archive, "--channel", "team")
    serve({"copy.txt": "a"})
    links = {text(a): a.get("href") for a in get(client, FILES).xpath("//td[last()]/a")}
    assert hashes(archive.read_bytes())["sha256"] in text(
        get(client, links["Hashes"].split("#")[0])
    )
    contents = get(client, links["Contents"].split("#")[0], path="A.TXT")
    assert rows(contents) == [["lib/<i>a.txt", "1 B", hashes("a")["sha256"]]]
    assert filenames(get(client, links["Find"])) == ["copy.txt"]

    [package] = client.get("/api/v1/packages").json()["results"]
    [file] = client.get(package["files_url"]).json()["results"]
    assert client.get(file["contents_url"]).json()["count"] == 2


def test_admin_edits_and_deletes(admin_client, tmp_path):
    path, files = wheel(tmp_path, "lib", "1", {"a.py": "a"})
    run("packages", "add", path)
    serve(files | {"a.py": "edited"})
    package, file = Package.objects.get(), PackageFile.objects.get()
    for listing in ("package/?q=lib&channel=local", f"packagefile/?package={package.pk}"):
        assert len(rows(get(admin_client, f"/admin/search/{listing}"))) == 1
    admin_client.post(f"/admin/search/package/{package.pk}/change/", {"summary": "Curated"})
    admin_client.post(f"/admin/search/packagefile/{file.pk}/change/", {"labels": "a, b", "url": ""})
    run("packages", "add", path)
    page = get(admin_client, "/packages/local/lib/files")
    assert ("Curated" in text(page), rows(page)[0][4]) == (True, "a, b")

    assert names("altered:true") == ["a.py"]
    admin_client.post(f"/admin/search/package/{package.pk}/delete/", {"post": "yes"})
    assert (names("altered:true OR known:true"), PackageMember.objects.count()) == ([], 0)


@pytest.mark.parametrize(
    ("days", "words"),
    [(0.25, "6 hours ago"), (7, "7 days ago"), (27, "27 days ago"), (70, "2 months ago")],
)
def test_age_is_written_in_words(days, words):
    assert f">{words}<" in age(now() - int(days * DAY_SECONDS) - 5)


def test_sizes_drop_trailing_zeros():
    assert [spaced_size(n) for n in (0, 1024, 1047542, 2**20 * 1000)] == [
        *("0 B", "1 KB", "1022.99 KB", "1000 MB")
    ]
