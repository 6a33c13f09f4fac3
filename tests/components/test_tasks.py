"""A worker refreshes the sources that the setting names, once a day."""

import json

import pytest

from search.components import freshness
from search.jobs.worker import Worker
from search.models import Advisory, AdvisoryRefresh, AuditLogEntry, Finding, Job
from search.ops.warnings import current_warnings
from search.values.times import DAY_SECONDS, now
from tests.support.components import advisory
from tests.support.index import store
from tests.support.servers import Reply, file

pytestmark = pytest.mark.django_db

RECORD = json.dumps(advisory("A-1", "PyPI", "inhouse", "2")).encode()
FAILING = "A daily refresh of the advisories is failing, so some may be missing."


def work():
    Worker((lines := []).append).run_once()
    return "\n".join(lines)


def test_source_is_fetched_once_a_day_and_told_nothing(rules, server, settings):
    store("/site-packages/inhouse-1.0.dist-info/METADATA")
    server.routes["/all.json"] = file(RECORD)
    assert settings.ADVISORY_SOURCES == []
    settings.ADVISORY_SOURCES = [f"{server.url}/all.json"]

    work()
    work()

    [request] = server.requests
    assert (request.method, request.path, request.body) == ("GET", "/all.json", b"")
    assert set(request.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert Finding.objects.filter(basis=Finding.Basis.COMPONENT).count() == 1
    assert AuditLogEntry.objects.get(action="loaded").who == "the daily refresh"
    assert AdvisoryRefresh.objects.get().due == pytest.approx(now() + DAY_SECONDS, abs=60)
    AdvisoryRefresh.objects.update(due=now())
    work()
    assert len(server.requests) == 2


@pytest.mark.once
@pytest.mark.parametrize(
    ("reply", "cause"),
    [(Reply(status=404), "answered 404"), (file(b"<h1>Sign in</h1>"), "not an OSV record")],
)
def test_failure_is_shown_without_secrets_and_retried(server, settings, reply, cause):
    server.default = reply
    settings.ADVISORY_SOURCES = [f"{server.url.replace('//', '//me:hush@')}/all?token=hush"]

    logged = work()

    [warning] = current_warnings()
    assert f"{server.url}/all could not be refreshed" in warning
    assert cause in warning
    assert FAILING in freshness.warnings(["npm"])
    assert "hush" not in f"{logged}{warning}{list(Job.objects.values())}"

    server.default = file(RECORD)
    work()
    assert Advisory.objects.count() == 1
    assert (current_warnings(), FAILING in freshness.warnings()) == ([], False)


@pytest.mark.once
def test_failing_source_is_forgotten_when_it_leaves_the_setting(settings, tmp_path):
    settings.ADVISORY_SOURCES = [str(tmp_path / "absent.zip")]
    work()
    assert FAILING in freshness.warnings()

    settings.ADVISORY_SOURCES = []
    work()

    assert (current_warnings(), Job.objects.count()) == ([], 0)
