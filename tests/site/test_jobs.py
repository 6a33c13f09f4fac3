"""Uploads, checks and deletions as jobs, their pages, and the warnings about background work."""

import ipaddress
import os
import signal
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from benchmarks.servers import free_port, running
from search.jobs import health, queue
from search.models import (
    AuditLogEntry,
    FindingEvent,
    Host,
    Job,
    JobInput,
    Suppression,
    WorkerHeartbeat,
)
from search.web.admin.large_tables import LargeTableAdmin
from tests.support.index import BASE, hashes, names, run, store
from tests.support.monitoring import add_target
from tests.support.pages import get, text
from tests.support.programs import MANAGE, wait_until
from tests.support.servers import file

pytestmark = pytest.mark.django_db

CHECK = "/host/127.0.0.1/check"


@pytest.fixture
def dumps(server, settings, rules, monkeypatch):
    """Seven dumps under a target, of which the report shows two and the server has one."""
    monkeypatch.setattr("search.findings.report.EVIDENCE_PER_RULE", 2)
    monkeypatch.setattr("search.findings.report_views.EVIDENCE_PER_RULE", 2)
    monkeypatch.setattr("search.findings.checks._BATCH_SIZE", 3)
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    store(*(f"{server.url}/{n}.sql" for n in range(7)))
    add_target(server.url, scanned_at=timezone.now())
    server.routes = {"/0.sql": file(b"x")}


def finished(client, response):
    """Run the worker, and return the text of the job's page."""
    assert run("worker", "--once").status == 0
    assert "Refresh" not in client.get(response.url).headers
    return text(get(client, response.url).find(".//main"))


def upload(client, content, **options):
    form = {"file": SimpleUploadedFile("<i>rows", content), **options}
    return client.post("/admin/search/upload/add/", form)


def test_page_of_a_waiting_job_reloads_and_says_that_no_worker_runs(admin_client, member, client):
    url = upload(admin_client, f"{BASE}/a\n".encode()).url
    assert admin_client.get(url).headers["Refresh"] == "2"
    assert "Refresh" not in admin_client.get(f"{url}?still").headers
    assert "Import <i>rows Waiting" in text(get(admin_client, url))
    assert "No worker is running" in text(get(admin_client, url))
    health.beat("another")
    Job.objects.update(state="running", lease_until=queue.in_seconds(60), progress="5 rows read")
    assert "No worker" not in (shown := text(get(admin_client, url)))
    assert "5 rows read" in shown
    assert admin_client.get(f"/api/v1{url}").json()["progress"] == "5 rows read"

    other = member("curator")
    assert [who.get(url).status_code for who in (other, client)] == [404, 302]
    assert [who.get(f"/api/v1{url}").status_code for who in (other, client)] == [404, 401]
    assert ["rows" in text(get(who, "/jobs/")) for who in (admin_client, other)] == [True, False]


def test_upload_in_many_pieces_is_imported_with_its_options_and_deleted(admin_client, monkeypatch):
    monkeypatch.setattr("search.curation.uploads._PIECE_BYTES", 7)
    rows = f"url,modified\n{BASE}/café,03/04/2025\n".encode("cp850")
    options = {"encoding": "cp850", "date_order": "dmy"}
    assert "1 new" in finished(admin_client, upload(admin_client, rows, **options))
    assert (names("modified:2025-04-03"), JobInput.objects.count()) == (["café"], 0)
    assert AuditLogEntry.objects.get().who == "admin"


def test_upload_that_cannot_be_read_fails_with_the_cause(admin_client):
    shown = finished(admin_client, upload(admin_client, f"{hashes('a')['md5']}  a\n".encode()))
    assert ("Failed" in shown, "“Base URL”" in shown) == (True, True)


def test_check_covers_every_file_and_not_only_those_in_the_report(dumps, member, server):
    analyst = member("analyst")
    response = analyst.post(CHECK)
    assert (analyst.post(CHECK).url, server.requests) == (response.url, [])
    assert "6 fixed, 1 still reachable, 0 not checked." in finished(analyst, response)
    assert names("") == ["0.sql"]
    server.routes["/3.sql"] = file(b"back")
    assert "5 fixed, 2 still reachable" in finished(analyst, analyst.post(CHECK))
    assert "that have gone, only the latest" in text(get(analyst, "/host/127.0.0.1/report"))


def test_interrupted_check_goes_on_where_it_stopped(dumps, admin_client, server):
    response = admin_client.post(CHECK)
    run("worker", "--once")
    Job.objects.update(state="waiting")
    server.requests.clear()
    FindingEvent.objects.filter(kind="checked", finding__state="open").delete()
    assert "1 still reachable" in finished(admin_client, response)
    assert server.paths() == ["/0.sql"]


def test_check_gives_up_on_a_server_that_does_not_answer(dumps, admin_client, server, monkeypatch):
    monkeypatch.setattr("search.findings.checks._MAX_UNANSWERED", 1)
    server.routes = {f"/{n}.sql": lambda request: None for n in range(7)}
    assert "0 still reachable, 7 not checked" in finished(admin_client, admin_client.post(CHECK))
    assert (len(set(server.paths())) <= 3, len(names(""))) == (True, 7)


def test_api_check_leaves_to_a_job_what_it_has_no_time_for(dumps, admin_client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("search.findings.api.CHECK_SECONDS", 0)
        job = admin_client.post("/api/v1/hosts/127.0.0.1/check").json()["job"]
    run("worker", "--once")
    assert admin_client.get(job).json()["result"].startswith("6 fixed, 1 still reachable")
    assert admin_client.post("/api/v1/hosts/127.0.0.1/check").json()["job"] is None


@pytest.mark.parametrize(("model", "count"), [("observation", 5), ("file", 5), ("host", 1)])
def test_large_deletion_takes_the_rows_that_were_chosen(admin_client, monkeypatch, model, count):
    monkeypatch.setattr(LargeTableAdmin, "deletion_batch_size", 2)
    store(*({"url": f"/{n}", **hashes(str(n))} for n in range(5)))
    form = {"action": "delete_selected", "select_across": 1, "_selected_action": 1, "post": "yes"}
    response = admin_client.post(f"/admin/search/{model}/", form)
    store({"url": "https://later.example/later", **hashes("later")})
    assert len(names("")) == 6
    assert f"Deleted {count} {model}s." in finished(admin_client, response)
    assert names("") == ["later"]


def test_deleting_one_large_host_is_a_job(admin_client, monkeypatch):
    monkeypatch.setattr(LargeTableAdmin, "deletion_batch_size", 2)
    store("/a", "/b", "/c")
    path = f"/admin/search/host/{Host.objects.get().pk}/delete/"
    assert "Deleted 1 host" in finished(admin_client, admin_client.post(path, {"post": "yes"}))
    assert (names(""), Host.objects.count()) == ([], 0)


def test_large_purge_spares_what_was_lifted_meanwhile(admin_client, monkeypatch):
    monkeypatch.setattr("search.curation.admin.suppressions._MOST_PURGED_WITHOUT_JOB", 1)
    store("https://a.example/a", "https://b.example/b")
    for host in ("a.example", "b.example"):
        run("suppress", host, "--reason", "r")
    chosen = list(Suppression.objects.values_list("pk", flat=True))
    form = {"action": "purge_selected", "_selected_action": chosen, "post": "yes"}
    response = admin_client.post("/admin/search/suppression/", form)
    run("suppress", "b.example", "--lift")
    assert "Deleted 1 observation. Suppressions that were lifted" in finished(
        admin_client, response
    )
    assert list(Host.objects.values_list("name", flat=True)) == ["b.example"]


def warnings(client):
    admin, coverage = (
        [text(alert) for alert in get(client, path).xpath("//*[@role='alert']")]
        for path in ("/admin/", "/coverage")
    )
    assert admin == coverage
    return " ".join(admin)


def gauge(client, name):
    lines = client.get("/metrics").content.decode().splitlines()
    return float(next(line for line in lines if line.startswith(f"filesearch_{name} ")).split()[1])


def test_staff_and_metrics_show_a_stalled_worker_and_a_late_queue(admin_client, client):
    assert (warnings(admin_client), gauge(admin_client, "workers")) == ("", 0)
    upload(admin_client, b"x")
    assert warnings(admin_client).startswith("No worker is running")
    health.beat("busy")
    assert (warnings(admin_client), gauge(admin_client, "workers")) == ("", 1)

    earlier = timezone.now() - timedelta(minutes=10, seconds=5)
    WorkerHeartbeat.objects.create(name="frozen", seen=earlier)
    Job.objects.update(run_after=earlier)
    assert "The worker frozen has stalled" in warnings(admin_client)
    assert "a job has waited for 10 minutes" in warnings(admin_client)
    assert gauge(admin_client, "workers_stalled") == 1
    assert gauge(admin_client, "job_overdue_seconds") >= 600
    assert "frozen" not in text(get(client, "/coverage"))


@pytest.mark.django_db(transaction=True)
def test_staff_and_metrics_show_a_database_that_cannot_be_written(admin_client):
    assert gauge(admin_client, "database_writable") == 1
    is_sqlite = connection.vendor == "sqlite"
    setting = "PRAGMA query_only" if is_sqlite else "SET default_transaction_read_only"
    connection.cursor().execute(f"{setting} = on")
    try:
        assert warnings(admin_client).startswith("The database cannot be written")
        assert gauge(admin_client, "database_writable") == 0
    finally:
        connection.cursor().execute(f"{setting} = off")


@pytest.mark.once
def test_serve_restarts_a_killed_worker_which_ends_with_it(process_env, admin_client, tmp_path):
    port, log = free_port(), tmp_path / "log"

    def worker_pid():
        parent = WorkerHeartbeat.objects.get().name.rpartition("-")[2]
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        [pid] = (p for p in children if "--parent" in Path(f"/proc/{p}/cmdline").read_text())
        return int(pid)

    serve = [*MANAGE, "serve", "--bind", str(port)]
    with log.open("w") as errors, running(serve, port, env=process_env, stderr=errors):
        wait_until(health.live_workers().exists)
        os.kill(killed := worker_pid(), signal.SIGKILL)
        upload(admin_client, f"{BASE}/a\n".encode())
        wait_until(lambda: names("") == ["a"])
        restarted = worker_pid()
    assert f"The worker (process {killed}) has ended. Starting another." in log.read_text()
    assert (Path(f"/proc/{restarted}").exists(), WorkerHeartbeat.objects.count()) == (False, 0)
