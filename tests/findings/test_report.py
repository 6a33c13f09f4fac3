import ipaddress
from datetime import timedelta

import pytest
from django.utils.timezone import localdate

from search.models import Rule, Scan, Target
from search.monitoring.targets import save_target
from search.values.urls import parse_url
from tests.support.findings import decide, tracked
from tests.support.index import names, run, store
from tests.support.pages import get, text
from tests.support.servers import ScriptedServer, file, listing, page

pytestmark = pytest.mark.usefixtures("rules")

HOST = "/hosts/files.example.org"


def add_target(url, days=1, owner="o", **fields):
    until = localdate() + timedelta(days=days)
    target = Target(url=url, owner=owner, authorised_by="a", authorised_until=until, **fields)
    save_target(target)
    return target


def scanned(url, server):
    Scan.objects.create(url=url, host_name=parse_url(url).host, server=server, started=0, updated=0)


def report_of(client, subject):
    return client.get(f"/api/v1{subject}/report").json()


def files_in(report):
    return sorted(row["filename"] for section in report["findings"] for row in section["evidence"])


def advice_in(report):
    """Each server's URL, with the kind that it is advised as."""
    kinds = {
        row["url"]: [advice["server"] for advice in row["advice"]] for row in report["servers"]
    }
    return {url: "any" if others else kind for url, (kind, *others) in kinds.items()}


def test_report_goes_by_severity_and_says_how_to_close_its_kind_of_server(client):
    store("/a.log", "/id_rsa", "/db.sql", "/plain")
    report = get(client, "/host/files.example.org/report")
    assert [text(h).split()[0] for h in report.iter("h3")] == ["critical", "high", "low"]
    assert {"nginx", "Apache", "IIS"} < {text(server) for server in report.iter("dt")}
    scanned("https://files.example.org/", "Apache/2.4")
    [advice] = client.get("/api/v1/hosts/files.example.org/report").json()["advice"]
    assert advice["setting"] == "Options -Indexes"


def test_check_asks_for_each_url_under_a_current_target_and_no_other(
    client, admin_client, server, settings
):
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    paths = ["pub/there", "pub/fixed", "pub/broken", "pub/excluded", "expired/a", "outside"]
    store(*(f"{server.url}/{path}.sql" for path in paths))
    add_target(f"{server.url}/pub/", exclusions="excluded.*")
    add_target(f"{server.url}/expired/", days=-1)
    server.routes = {"/pub/there.sql": file(b"x"), "/pub/broken.sql": page("", 500)}

    def check():
        [section] = admin_client.post("/api/v1/hosts/127.0.0.1/check").json()["findings"]
        results = {row["filename"]: row["check"]["result"] for row in section["evidence"]}
        return [results.pop(name) for name in ("there.sql", "fixed.sql")], list(results.values())

    assert client.post("/api/v1/hosts/127.0.0.1/check").status_code == 401
    assert check() == (["reachable", "fixed"], ["not_checked"] * 4)
    asked = {request.path for request in server.requests}
    assert asked == {"/robots.txt", *(f"/{path}.sql" for path in paths[:3])}
    assert names("status:gone") == ["fixed.sql"]

    server.routes = {"/pub/fixed.sql": file(b"back"), "/pub/broken.sql": page("", 500)}
    assert check()[0] == ["fixed", "reachable"]
    assert names("status:gone") == ["there.sql"]


def test_fixed_files_do_not_crowd_out_those_still_exposed(
    admin_client, server, settings, monkeypatch
):
    monkeypatch.setattr("search.findings.report.EVIDENCE_PER_RULE", 2)
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    store(*({"url": f"{server.url}/{n}.sql", "last_seen": "2999-01-01"} for n in range(3)))
    add_target(server.url)
    server.routes = {"/0.sql": file(b"x")}

    def check():
        [section] = admin_client.post("/api/v1/hosts/127.0.0.1/check").json()["findings"]
        return [row["check"] and row["check"]["result"] for row in section["evidence"]]

    assert check() == ["reachable", "fixed", "fixed"]
    server.routes["/1.sql"] = file(b"back")
    assert check() == ["reachable", "reachable", "fixed"]


@pytest.mark.django_db(transaction=True)
def test_host_with_two_servers_gets_advice_for_each(client):
    with ScriptedServer() as first, ScriptedServer() as second:
        for server, header in ((first, "nginx/1.22"), (second, "Microsoft-IIS/10.0")):
            server.routes = {"/": listing("a.sql"), "/a.sql": file(header.encode())}
            assert run("crawl", server.url).status == 0
            Scan.objects.filter(url=f"{server.url}/").update(server=header)
    report = report_of(client, "/hosts/127.0.0.1")
    assert advice_in(report) == {f"{first.url}/": "nginx", f"{second.url}/": "IIS"}
    assert {advice["server"] for advice in report["advice"]} == {"nginx", "IIS"}
    printed = text(get(client, "/host/127.0.0.1/report"))
    assert ("autoindex off" in printed, "directoryBrowse" in printed) == (True, True)
    assert "Options -Indexes" not in printed


@pytest.mark.parametrize(
    ("scans", "expected"),
    [
        ([], {"https://@/": "any"}),
        ([("https://@/", "unheard-of")], {"https://@/": "any"}),
        (
            [("https://@/", "nginx"), ("https://@/", "Caddy"), ("https://@/", "")],
            {"https://@/": "Caddy"},
        ),
        ([("https://@/", "nginx/1"), ("https://@/app/", "nginx/2")], {"https://@/": "nginx"}),
        (
            [("https://@/app/", "Tomcat"), ("https://@/", "nginx")],
            {"https://@/": "nginx", "https://@/app/": "Tomcat"},
        ),
        ([("http://@/", "nginx")], {"http://@/": "nginx"}),
        (
            [("http://@/", "nginx"), ("https://@/", "Caddy")],
            {"http://@/": "nginx", "https://@/": "Caddy"},
        ),
        ([("http://@:8080/", "nginx")], {"https://@/": "any", "http://@:8080/": "nginx"}),
    ],
)
def test_server_is_known_by_the_closest_and_latest_scan(client, scans, expected):
    store("/a.sql", "/app/b.sql")
    for url, header in scans:
        scanned(url.replace("@", "files.example.org"), header)
    advised = advice_in(report_of(client, HOST))
    assert {
        url.replace("files.example.org", "@"): kind for url, kind in advised.items()
    } == expected
    has_general_advice = "s3:ListBucket" in text(get(client, "/host/files.example.org/report"))
    assert has_general_advice == ("any" in expected.values())


def test_owner_and_target_get_only_their_own_findings_and_servers(client, admin_client):
    other_port, other_host = "http://files.example.org:8080/", "https://other.example.org/"
    web = add_target("https://files.example.org/", owner="Web")
    inner = add_target("https://files.example.org/app/", owner="Apps")
    add_target(other_host, owner="web")
    add_target(other_port, owner="Office")
    store("/a.sql", "/app/b.sql", f"{other_port}c.sql", f"{other_host}d.log")
    headers = {web.url: "nginx", inner.url: "Tomcat", other_port: "Caddy", other_host: "Apache"}
    for url, header in headers.items():
        scanned(url, header)

    owner = f"/owners/{web.owned_by_id}"
    report = report_of(client, owner)
    assert (report["owner"], files_in(report)) == ("Web", ["a.sql", "d.log"])
    assert advice_in(report) == {web.url: "nginx", other_host: "Apache"}
    printed = text(get(client, f"{owner}/report"))
    assert [word for word in ("a.sql", "b.sql", "c.sql", "8080") if word in printed] == ["a.sql"]

    report = report_of(client, f"/targets/{web.pk}")
    assert files_in(report) == ["a.sql", "b.sql"]
    assert advice_in(report) == {web.url: "nginx", inner.url: "Tomcat"}
    assert files_in(report_of(client, f"/targets/{inner.pk}")) == ["b.sql"]
    assert "web.xml" in text(get(client, f"/targets/{inner.pk}/report"))

    decide(admin_client, "assign", [row["id"] for row in tracked(owner="Office")], owner="Web")
    assert advice_in(report_of(client, owner))[other_port] == "Caddy"


@pytest.mark.django_db(transaction=True)
def test_report_says_when_it_could_not_look(client, target, scan):
    def warnings():
        pages = f"/targets/{target.pk}", f"/owners/{target.owned_by_id}"
        printed = [text(get(client, f"{path}/report")) for path in pages]
        counts = [report_of(client, path)["unseen_targets"] for path in pages]
        return {*counts, *(page.count("could not be looked at in full") for page in printed)}

    assert warnings() == {1}
    scan()
    assert warnings() == {0}
    Target.objects.update(authorised_until=localdate() - timedelta(days=1))
    assert warnings() == {1}
    Target.objects.update(authorised_until=localdate())
    scan({"/pub/": page("", 500)})
    assert warnings() == {1}


@pytest.mark.parametrize("kind", ["targets", "owners"])
@pytest.mark.django_db(transaction=True)
def test_check_again_returns_to_the_report(client, member, server, target, scan, kind):
    scan()
    path = f"/{kind}/{target.pk if kind == 'targets' else target.owned_by_id}"
    del server.routes["/pub/a.sql"]
    assert client.post(f"{path}/check").url.startswith("/login")
    analyst = member("analyst")
    [action] = get(analyst, f"{path}/report").xpath("//main//form/@action")
    job = analyst.post(action).url
    run("worker", "--once")
    assert f"{path}/report" in get(analyst, job).xpath("//@href")
    results = get(analyst, f"{path}/report").xpath("//td[@class='result']/span")
    assert [text(result) for result in results] == ["fixed", "still reachable"]


def test_report_says_what_it_leaves_out(admin_client, monkeypatch):
    monkeypatch.setattr("search.findings.report.EVIDENCE_PER_RULE", 1)
    monkeypatch.setattr("search.findings.report_views.EVIDENCE_PER_RULE", 1)
    target = add_target("https://files.example.org/")
    store(*(f"/{n}.key" for n in range(8)))
    ids = [row["id"] for row in tracked()]
    decide(admin_client, "accept", ids[:2], reason="r", until="2999-01-01")
    store(*({"url": row["url"], "status": "gone"} for row in tracked()[2:6]))
    decide(admin_client, "changed", ids[2:4])
    [section] = report_of(admin_client, f"/targets/{target.pk}")["findings"]
    assert {row["finding"]["state"] for row in section["evidence"]} == {"open", "removed", "fixed"}
    assert (section["count"], section["removed"], section["fixed"]) == (2, 2, 2)
    report = get(admin_client, f"/owners/{target.owned_by_id}/report")
    assert text(report).count("only the latest 1 are shown") == 4
    lists = report.xpath("//a[contains(., 'them all')]/@href")
    assert [len(get(admin_client, url).xpath("//td[@class='tick']")) for url in lists] == [2, 2, 2]


def test_credential_to_change_stays_in_the_report_when_its_rule_is_deleted(client):
    store("/id_rsa")
    store({"url": "/id_rsa", "status": "gone"})
    Rule.objects.filter(name="private-key").delete()
    [section] = report_of(client, HOST)["findings"]
    assert (section["name"], section["severity"], section["removed"]) == (
        "private-key",
        "critical",
        1,
    )
    assert "credential not changed" in text(get(client, "/host/files.example.org/report"))


@pytest.mark.searches
def test_reports_leave_out_suppressed_files_targets_and_servers(client):
    kept = add_target("https://files.example.org/")
    hidden = add_target("https://files.example.org/hidden/")
    store("/a.sql", "/hidden/b.sql")
    scanned(hidden.url, "Tomcat")
    run("suppress", hidden.url, "--reason=r")
    for path in (f"/targets/{kept.pk}/report", f"/owners/{kept.owned_by_id}/report"):
        answer = client.get(f"/api/v1{path}")
        assert (files_in(answer.json()), answer.json()["counts"]["open"]) == (["a.sql"], 1)
        assert advice_in(answer.json()) == {kept.url: "any"}
        assert b"/hidden" not in answer.content + client.get(path).content
    for path in (
        f"/targets/{hidden.pk}/report",
        "/owners/999999/report",
        f"/owners/{10**30}/report",
    ):
        assert (client.get(path).status_code, client.get(f"/api/v1{path}").status_code) == (
            404,
            404,
        )


def test_reports_are_linked_from_where_their_subjects_are_shown(client):
    target = add_target("https://files.example.org/")
    store("/a.sql")
    of_target, of_owner = f"/targets/{target.pk}/report", f"/owners/{target.owned_by_id}/report"
    for path, links in {
        "/coverage": {of_target, of_owner},
        f"/scans/?target={target.pk}": {of_target},
        f"/findings/{tracked()[0]['id']}": {of_target, of_owner, "/host/files.example.org/report"},
        "/findings": {"/findings/summary"},
        "/findings?owner=O": {of_owner},
        f"/findings?target={target.pk}": {of_target},
        "/findings/summary": {of_owner},
    }.items():
        assert links <= set(get(client, path).xpath("//@href")), path
