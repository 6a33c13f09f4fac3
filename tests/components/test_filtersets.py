"""The filters that the pages, the API and the command share."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from search.components.advisories import store_advisories
from search.components.osv import read_record
from tests.support.components import advisory, package_json
from tests.support.index import BASE, hashes, run
from tests.support.inspection import ingest_files
from tests.support.monitoring import add_target

pytestmark = pytest.mark.usefixtures("estate")

CORE, OLD, NEW, ODD, WEB = "2.0", "1.9.0", "1.10.0", "next", "1.0"


def listed(client, **filters):
    return client.get("/api/v1/components", filters).json()


def versions(client, **filters):
    return [row["version"] for row in listed(client, **filters)["results"]]


@pytest.mark.searches
def test_each_filter_narrows_the_list(client):
    add_target(f"{BASE}/app/", owner="Web")
    add_target(f"{BASE}/app/next/", owner="Labs")
    expected = {
        ("q", ""): [CORE, OLD, ODD, NEW, WEB],
        ("q", "vuln:CVE-1"): [OLD],
        ("q", "path:/app/ -path:next"): [OLD],
        ("ecosystem", "pypi"): [WEB],
        ("name", "LIB"): [OLD, ODD, NEW],
        ("name", "co*"): [CORE],
        ("version", "next"): [ODD],
        ("version", ">=1.9.1,<2"): [NEW],
        ("host", "other.example"): [],
        ("owner", "web"): [OLD],
        ("owner", "(none)"): [CORE, ODD, WEB],
        ("evidence", "declared"): [WEB],
        ("advisory", "cve-1"): [OLD, ODD],
        ("status", "affected"): [CORE, OLD],
        ("status", "unknown"): [ODD],
        ("status", "none-known"): [NEW],
        ("status", "not-covered"): [WEB],
    }
    assert {pair: versions(client, **dict([pair])) for pair in expected} == expected
    assert [row["owner"] for row in listed(client)["results"]] == [None, "Web", None, "Labs", None]


@pytest.mark.once
def test_answer_says_what_it_cannot_tell(client):
    answer = listed(client, version="<2")
    assert answer["warnings"] == [
        "No advisories are loaded for PyPI, so nothing is known of its vulnerabilities.",
        "The range leaves out 1 copy whose version cannot be ordered.",
        "1 file may hold components that are not known. The Components page lists the causes.",
    ]
    assert [each["advisories"] for each in answer["coverage"]] == [0, 0, 3, 1, 0]
    assert [listed(client, q=q)["gaps"] for q in ("path:/app/", "component:broken")] == [0, 1]
    assert listed(client, host="typo.example")["warnings"] == ["No file in the index matches."]
    [gap] = client.get("/api/v1/components/gaps").json()["results"]
    assert gap["cause"] == "it is not valid JSON, at line 1"


@pytest.mark.once
def test_sample_advisories_do_not_cover_real_files(client):
    store_advisories([read_record(advisory("SAMPLE-1", "PyPI", "other", "1"))], is_sample=True)
    assert versions(client, status="not-covered") == [WEB]


def test_bad_filter_is_an_error_and_never_an_empty_list(client):
    bad = {"q": "size:x", "ecosystem": "cpan", "version": "1 or 2", "host": "a b", "name": "a\0"}
    bad |= {"owner": "Nobody", "status": "safe", "observation": "9" * 20, "evidence": "both"}
    for path in ("/components", "/api/v1/components", "/api/v1/components/export"):
        assert {name: client.get(path, {name: bad[name]}).status_code for name in bad} == (
            dict.fromkeys(bad, 400)
        )


def test_suppressed_files_never_show_or_count(client):
    pages = ["components", "components/npm/lib", "components/gaps", "advisories/CVE-1"]
    pages = [f"{start}/{page}" for start in ("", "/api/v1") for page in pages]
    pages += ["/host/files.example.org/components", "/api/v1/components/export?format=cyclonedx"]

    def leaks():
        bodies = [client.get(path).getvalue().decode() for path in pages] + [run("components").out]
        return [any(word in body for word in ("/odd/", '"next"}', '"next",')) for body in bodies]

    assert all(leaks())
    run("suppress", f"{BASE}/odd/", "--reason", "Asked to")
    run("suppress", hashes("web==1.0\n")["sha256"], "--reason", "Asked to")
    assert not any(leaks())
    answer = listed(client, version="<3")
    assert (answer["count"], answer["gaps"], answer["warnings"]) == (3, 0, [])
    assert run("search", 'vuln:* OR component:"lib<2"', "--format=urls").err == ""


@pytest.mark.once
def test_more_rows_are_paged_and_take_no_more_queries(client, tmp_path):
    def count():
        with CaptureQueriesContext(connection) as queries:
            for path in ("/components", "/components/npm/lib", "/advisories/GHSA-1"):
                client.get(path)
        return len(queries)

    before = count()
    more = {f"{n}/node_modules/lib/package.json": package_json("lib", f"0.{n}") for n in range(55)}
    ingest_files(tmp_path, more)
    assert count() == before
    assert len(versions(client, limit=50, page=2)) == 10
