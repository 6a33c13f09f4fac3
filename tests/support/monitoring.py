"""A target on the scripted server, and scanning it."""

import ipaddress
from datetime import timedelta

import pytest
from django.utils.timezone import localdate

from search.http import client
from search.models import Target
from search.monitoring.targets import request_scans, save_target
from tests.support.index import run
from tests.support.servers import file, listing


def add_target(url, **values):
    values = {
        "owner": "Web team",
        "authorised_by": "Security",
        "authorised_until": localdate(),
    } | values
    save_target(target := Target(url=url, **values))
    return target


@pytest.fixture
def target(server, settings, monkeypatch):
    monkeypatch.setattr(client, "FIRST_BACKOFF_SECONDS", 0)
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    server.routes = {
        "/pub/": listing("a.sql", "sub/"),
        "/pub/a.sql": file(b"a"),
        "/pub/sub/": listing("b.sql"),
        "/pub/sub/b.sql": file(b"b"),
    }
    return add_target(f"{server.url}/pub/", authorised_until=localdate() + timedelta(days=9))


@pytest.fixture
def scan(server, target, client):
    """Change the server, scan, and return the target's state and what the scan found changed."""

    def scan(changes=None):
        server.routes |= changes or {}
        server.requests.clear()
        request_scans(Target.objects.all())
        assert run("worker", "--once").status == 0
        return standing(client, target)

    return scan


def standing(client, target):
    """Its state, and what its last scan found changed."""
    targets = client.get("/api/v1/targets").json()["results"]
    [covered] = (row for row in targets if row["id"] == target.pk)
    differences = client.get(covered["last_scan"]["differences_url"]).json()["results"]
    return covered["state"], sorted(f"{row['kind']} {row['filename']}" for row in differences)


@pytest.fixture
def check(server, admin_client, rules):
    """Change the server, press Check again, and return each reported file's result."""

    def check(changes=None):
        server.routes |= changes or {}
        report = admin_client.post("/api/v1/hosts/127.0.0.1/check").json()
        rows = (row for section in report["findings"] for row in section["evidence"])
        return {row["filename"]: row["check"] and row["check"]["result"] for row in rows}

    return check
