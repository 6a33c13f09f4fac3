import ipaddress
from datetime import timedelta

import pytest
from django.utils.timezone import localdate

from search.models import Scan, Target
from search.monitoring.targets import save_target
from tests.support.index import names, store
from tests.support.pages import get, text
from tests.support.servers import file, page

pytestmark = pytest.mark.usefixtures("rules")


def add_target(url, days=1, **fields):
    until = localdate() + timedelta(days=days)
    save_target(Target(url=url, owner="o", authorised_by="a", authorised_until=until, **fields))


def test_report_goes_by_severity_and_says_how_to_close_its_kind_of_server(client):
    store("/a.log", "/id_rsa", "/db.sql", "/plain")
    report = get(client, "/host/files.example.org/report")
    assert [text(h).split()[0] for h in report.iter("h3")] == ["critical", "high", "low"]
    assert {"nginx", "Apache", "IIS"} < {text(server) for server in report.iter("dt")}
    Scan.objects.create(host_name="files.example.org", server="Apache/2.4", started=0, updated=0)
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
