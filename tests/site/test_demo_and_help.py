import ipaddress

import idna
import pytest

from search.findings import reconciler
from search.models import (
    Directory,
    File,
    FindingEvent,
    FindingPeriod,
    Host,
    Name,
    Owner,
    Package,
    PackageMember,
)
from search.models.findings import State
from search.monitoring.coverage import state_counts
from search.query.fields import FIELDS
from tests.support.findings import kinds as event_kinds
from tests.support.findings import tracked
from tests.support.index import found, hashes, names, run, store
from tests.support.pages import get, text

pytestmark = pytest.mark.django_db


def test_demo_is_labelled_and_on_reserved_names(client):
    assert run("demo").status == 0
    rows = found()
    assert len(rows) > 2000
    assert len({row["country_code"] for row in rows}) > 4
    for host in Host.objects.all():
        assert host.name.partition(".sample.")[2].partition(".")[0] == "example"
        assert host.ip is None or not ipaddress.ip_address(host.ip).is_global
    assert names("altered:true") == ["util.py"]
    assert all(state_counts().values())
    assert all("sample" in text(marks) for marks in get(client).find_class("marks"))

    with open(idna.__file__, "rb") as real:
        assert found("path:/idna/__init__.py")[0]["sha256"] == hashes(real.read())["sha256"]


def test_demo_has_months_of_findings_that_the_reconciler_agrees_with(client, rules):
    run("demo")
    assert {row["state"] for row in tracked()} == set(State.values)
    assert tracked(overdue="true")
    kinds = set(FindingEvent.objects.values_list("kind", flat=True))
    assert kinds >= {"reopened", "checked", "changed", "decided", "commented"}
    [lapsed] = tracked(q="contacts.mdb")
    assert event_kinds(lapsed["id"]) == ["opened", "decided", "reopened", "fixed"]
    trend = client.get("/api/v1/findings/summary").json()["trend"]
    assert sum(bool(month["fixed"]) for month in trend) >= 5
    report = client.get("/api/v1/hosts/intranet.sample.example.org/report").json()
    assert [advice["server"] for advice in report["advice"]] == ["nginx", "IIS"]

    before = tracked()
    reconciler.reconcile_hosts(list(Host.objects.values_list("id", flat=True)))
    run("worker", "--once")
    assert tracked() == before
    run("demo", "--remove")
    assert (tracked(), Owner.objects.count(), FindingPeriod.objects.count()) == ([], 0, 0)


def test_removing_the_demo_leaves_real_data_as_it_was():
    store({"url": "/app/.env", **hashes("")}, "https://lab.sample.example.org/mine")
    before = found()
    counts = [
        model.objects.count() for model in (Host, File, Name, Directory, Package, PackageMember)
    ]
    run("demo")
    run("demo")
    run("demo", "--remove")
    assert found() == before
    assert [
        model.objects.count() for model in (Host, File, Name, Directory, Package, PackageMember)
    ] == counts


def test_sample_stops_being_a_sample_when_a_real_record_confirms_it():
    run("demo")
    store("https://shop.sample.example.com/old/.git/config")
    run("demo", "--remove")
    assert names("status:any") == ["config"]


def test_demo_if_empty_loads_only_into_an_empty_index():
    store("/real")
    assert run("demo", "--if-empty") == (0, "", "")
    assert names("") == ["real"]


@pytest.mark.parametrize(
    ("path", "at_least"), [("/p/syntax", 25), ("/p/fields", 22), ("/p/api", 3)]
)
@pytest.mark.slow
def test_every_example_is_a_link_that_finds_something_in_the_demo(client, path, at_least):
    run("demo")
    links = get(client, path).xpath("//a[@class='example']/@href")
    assert len(links) >= at_least
    for link in links:
        if link.startswith("/?"):
            assert get(client, link).find_class("card"), link
        else:
            answer = client.get(link).json()
            assert answer.get("results") or answer.get("data") or answer.get("examined"), link


def test_fields_page_has_every_name(client):
    assert {text(code) for code in get(client, "/p/fields").iter("code")} >= set(FIELDS)
