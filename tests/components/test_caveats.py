"""A search about components says what it cannot tell."""

import pytest

from tests.support.components import advisory, load
from tests.support.index import run
from tests.support.pages import get, text


def notice(client, query):
    return client.get("/api/v1/search", {"q": query}).json().get("notice", "")


@pytest.mark.once
def test_no_advisories_never_reads_as_no_vulnerabilities(client, rules):
    warning = "No advisories are loaded for PyPI, npm, Maven or Composer"
    assert warning in notice(client, "vuln:*")
    assert warning in text(get(client, q="-declared_vuln:*"))
    assert warning in run("search", "vuln:*").err
    assert warning in run("findings", "vuln:*").err
    assert warning in client.get("/api/v1/exposures").json()["warnings"][0]
    assert "exposure:critical-vulnerability cannot tell" in text(get(client, "/exposures"))
    assert notice(client, "extension:jar") == ""


@pytest.mark.searches
def test_search_names_what_it_leaves_out(client, estate):
    load(advisory("GHSA-9", "npm", "lib", "9", withdrawn="2025-01-01T00:00:00Z"))
    expected = {
        "vuln:CVE-404": "No advisory CVE-404 is loaded",
        "vuln:GHSA-9": "GHSA-9 has been withdrawn",
        "vuln:CVE-1": "1 copy in the index may or may not be affected: search for vuln:unknown.",
        "vuln:GHSA-3": "1 file in the index may hold components that are not known",
        'component:"lib<2"': "leaves out 1 copy of lib whose version cannot be ordered",
    }
    assert [query for query in expected if expected[query] not in notice(client, query)] == []
    assert "leaves out" not in notice(client, 'component:"core<3"')
