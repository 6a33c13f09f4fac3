"""`filesearch components`, and the same exports from the API."""

import csv
import json

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from search.components.services import COPY_KEYS
from tests.support.components import package_json, serve_estate
from tests.support.index import BASE, run
from tests.support.inspection import ingest_files

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.once]


def valid_bom(text):
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    return json.loads(text)


def test_prints_the_components_of_the_files_that_match(tmp_path):
    serve_estate(tmp_path)
    ran = run("components", "vuln:*", "-extension:war", "--format=jsonl")
    [row] = map(json.loads, ran.out.splitlines())
    assert list(row) == list(COPY_KEYS)
    assert row | {"observation": 0} == {
        "ecosystem": "npm",
        "name": "lib",
        "version": "1.9.0",
        "purl": "pkg:npm/lib@1.9.0",
        "url": f"{BASE}/app/node_modules/lib/package.json",
        "member": None,
        "host": "files.example.org",
        "owner": None,
        "evidence": "installed",
        "advisories": ["GHSA-1", "GHSA-2", "OSV-1"],
        "status": "affected",
        "severity": "high",
        "fixed_in": "1.9.5",
        "possible_advisories": [],
        "basis": "manifest",
        "observation": 0,
    }
    assert (ran.status, "No advisories are loaded for PyPI" in ran.err) == (0, True)
    sheet = run("components", "--format=csv", "--versions", "2").out
    assert [row["member"] for row in csv.DictReader(sheet.splitlines())] == [
        "WEB-INF/lib/core-2.0.jar"
    ]
    assert run("components").err.startswith(
        "5 copies of components: 2 affected, 1 unknown, 1 none known, 1 not covered."
    )


def test_cyclonedx_is_valid_and_says_what_is_missing(client, tmp_path):
    serve_estate(tmp_path)
    ingest_files(tmp_path, {"b/node_modules/lib/package.json": package_json("lib", "1.9.0")})
    bom = valid_bom(run("components", "--format=cyclonedx").out)
    [old] = (each for each in bom["components"] if each["version"] == "1.9.0")
    assert [each["location"] for each in old["evidence"]["occurrences"]] == [
        f"{BASE}/{folder}/node_modules/lib/package.json" for folder in ("app", "b")
    ]
    assert [
        (flaw["id"], affected["ref"], affected["versions"][0]["status"])
        for flaw in bom["vulnerabilities"]
        for affected in flaw["affects"]
    ] == [
        ("GHSA-3", "maven:org.example:core@2.0", "affected"),
        *((name, old["bom-ref"], "affected") for name in ("GHSA-1", "GHSA-2")),
        *((name, "npm:lib@next", "unknown") for name in ("GHSA-1", "GHSA-2")),
    ]
    assert bom["compositions"] == [{"aggregate": "incomplete"}]
    assert "No advisories are loaded for PyPI" in str(bom["metadata"]["properties"])
    answer = client.get("/api/v1/components/export?format=cyclonedx&host=files.example.org")
    assert json.loads(answer.getvalue())["components"] == bom["components"]
    assert len(json.loads(answer["X-Filesearch-Warnings"])) == 2


def test_empty_index_and_bad_usage():
    ran = run("components", "--format=cyclonedx")
    assert (ran.status, valid_bom(ran.out)["components"]) == (0, [])
    assert ran.err == "No file in the index matches.\n"
    for arguments in (["size:x"], ["--owner", "Nobody"], ["--host", ""], ["--versions", "<"]):
        assert run("components", *arguments)[:2] == (2, "")
