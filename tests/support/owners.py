"""Saving owners and making their digests, through the API."""

import ipaddress

import pytest

from search.models import Estate, Owner
from search.values.times import now
from tests.support.index import run

OWNERS, ESTATE = "/api/v1/owners", "/api/v1/estate-digest"


@pytest.fixture
def receiver(server, settings):
    """The scripted server, at an address that webhooks may use."""
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    return server


def write(client, method, path, status=200, **fields):
    answer = getattr(client, method)(path, fields, "application/json")
    assert answer.status_code == status, answer.content
    return answer.json() if answer.content else None


def make_due():
    for model in (Owner, Estate):
        model.objects.exclude(next_digest=None).update(next_digest=now())


def send_digests():
    make_due()
    assert run("worker", "--once").status == 0
