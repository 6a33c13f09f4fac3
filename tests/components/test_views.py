"""The pages of components and advisories, and the pages that lead to them."""

import pytest

from search.findings.services import items_of
from search.models import Finding
from search.owners.messages import finding_line
from tests.site.test_hostile_text import CONTROL_CHARACTERS, NAMES
from tests.support.components import advisory, jar, load, package_json
from tests.support.index import run
from tests.support.inspection import ingest_files
from tests.support.pages import get, text

pytestmark = [pytest.mark.usefixtures("estate"), pytest.mark.once]


def column(page, table, number):
    return [text(cell) for cell in page.xpath(f"//div[@aria-label='{table}']//td[{number}]")]


def test_list_and_host_tab_give_each_status_and_the_age_of_advisories(client):
    for path in ("/components", "/host/files.example.org/components"):
        page = get(client, path)
        assert column(page, "Copies of components", 1) == [
            *("affected · critical", "affected · high", "unknown", "none known", "not covered")
        ]
        assert "No advisories are loaded for PyPI" in text(page)
        assert "The newest is from" in text(page)
        assert len(column(get(client, f"{path}?status=unknown"), "Copies of components", 1)) == 1
    [link] = page.xpath("//a[starts-with(@href, '/components/gaps')]/@href")
    assert column(get(client, link), "Files", 2) == ["it is not valid JSON, at line 1"]


def test_component_has_its_versions_in_their_own_order(client):
    assert column(get(client, "/components/npm/LIB"), "Versions", 1) == [
        *("1.10.0 as lib", "1.9.0 as lib", "next as lib")
    ]
    answer = client.get("/api/v1/components/maven/org.example:core").json()
    assert [(each["version"], each["installed"]) for each in answer["versions"]] == [("2.0", 1)]
    get(client, "/components/cpan/lib", status=404)


def test_advisory_gives_its_own_fix_by_id_or_alias(client):
    for name, fix in {"GHSA-1": "1.9.1", "cve-1": "1.9.1", "GHSA-2": "1.9.5"}.items():
        assert column(get(client, f"/advisories/{name}"), "Copies of components", 5) == [fix, ""]
    answer = client.get("/api/v1/advisories/OSV-1").json()
    assert [record["id"] for record in answer["records"]] == ["OSV-1", "GHSA-1"]
    assert [(row["status"], row["fixed_in"]) for row in answer["results"]] == [
        *(("affected", "1.9.1"), ("unknown", None))
    ]


def test_withdrawn_and_missing_advisories_say_so(client):
    load(advisory("GHSA-9", "npm", "lib", "9", withdrawn="2025-01-01T00:00:00Z"))
    assert text(get(client, "/advisories/GHSA-9").find(".//h1")) == "GHSA-9 withdrawn"
    assert "No advisory CVE-404 is loaded" in text(get(client, "/advisories/CVE-404", status=404))
    for path in ("/advisories/a%00", "/api/v1/advisories/a%00", f"/advisories/{'a' * 300}"):
        assert client.get(path).status_code in (400, 404)


def test_finding_report_and_card_lead_to_the_component(client):
    page = get(client, Finding.objects.get(rule_name="high-vulnerability").get_absolute_url())
    assert column(page, "Advisories", 2) == ["GHSA-1 Also CVE-1, OSV-1", "GHSA-2 Slow"]
    assert {"/components/npm/lib", "/advisories/CVE-1"} <= set(page.xpath("//a/@href"))
    [link, _] = get(client, "/components").xpath("//td//a[.='findings']/@href")
    assert "Component with a critical vulnerability" in text(get(client, link).find(".//table"))
    report = text(get(client, "/host/files.example.org/report"))
    assert "Advisories affect the components below" in report
    assert "No advisories are loaded for PyPI" in report
    [link] = get(client, q="shop.war").xpath("//a[.='1 component']/@href")
    assert len(column(get(client, link), "Copies of components", 1)) == 1


def test_text_from_strangers_stays_text(client, tmp_path):
    hostile = " ".join(NAMES.values()) + " [a](https://link.example/)"
    urls = ["javascript:alert(1)", 'https://a.example/"onerror="x']
    record = advisory("BAD-1", "Maven", "g:a", f"2-{hostile}", summary=hostile, details=hostile)
    record["affected"][0]["versions"] = [hostile]
    load(record | {"references": [{"url": url} for url in urls]})
    members = {f"{name}/a.jar": jar("g:a:1") for name in NAMES.values() if "\0" not in name}
    members[f"{NAMES['terminal']}/node_modules/a/package.json"] = "{"
    ingest_files(
        tmp_path, {"a.war": jar(**members), "node_modules/a/package.json": package_json("a/", "1")}
    )
    paths = ["/components", "/components/maven/g:a", "/components/gaps", "/findings"]
    paths += [Finding.objects.latest("id").get_absolute_url(), "/advisories/BAD-1"]
    for path in paths:
        page = get(client, path)
        assert page.xpath("//*[@onerror]") == [], path
        assert CONTROL_CHARACTERS.findall(page.text_content()) == [], path
    assert page.xpath("//main//a[not(starts-with(@href, '/'))]/@href") == urls[1:]
    for name in ("table", "csv", "jsonl", "cyclonedx"):
        ran = run("components", "--format", name)
        assert (ran.status, CONTROL_CHARACTERS.findall(ran.out + ran.err)) == (0, [])


def test_line_of_a_digest_names_the_component():
    [item] = items_of([Finding.objects.get(rule_name="high-vulnerability").pk])
    assert "high-severity vulnerability, lib 1.9.0: https://" in finding_line(item)
