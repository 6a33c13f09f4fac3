"""The demo shows components, with advisories that are plainly samples."""

import pytest

from search import demo
from search.demo.components import add_components
from search.models import Advisory, AdvisoryTotal, Component
from tests.support.findings import tracked
from tests.support.pages import get, text

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.once]


def test_demo_has_each_status_and_an_upgrade_and_leaves_nothing(client):
    add_components(taken_hosts=())
    answer = client.get("/api/v1/components").json()
    statuses = {row["status"] for row in answer["results"]}
    assert (statuses, answer["gaps"]) == ({"affected", "unknown", "none-known", "not-covered"}, 1)
    assert answer["results"][0]["member"] == "WEB-INF/lib/sample-logging-2.14.1.jar"
    [fixed] = (row for row in tracked() if row["state"] == "fixed")
    assert fixed["reason"].startswith("It is now at 2.1.0")
    assert text(get(client, "/advisories/SAMPLE-0001").find(".//h1")) == "SAMPLE-0001 sample"
    demo.remove()
    assert [model.objects.count() for model in (Advisory, AdvisoryTotal, Component)] == [0, 0, 0]
