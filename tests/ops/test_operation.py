"""Logs, metrics, stopping, and the checks at the start."""

import json
import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.product import fetch
from benchmarks.servers import free_port, running
from search.models import Scan, Target
from search.monitoring.targets import ids_being_scanned, save_target
from tests.support.index import BASE, names
from tests.support.programs import MANAGE, call
from tests.support.servers import file, listing


def test_metrics_count_requests_by_route_and_show_work_that_waits(admin_client):
    def read():
        families = text_string_to_metric_families(admin_client.get("/metrics").content.decode())
        return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}

    save_target(Target(url=BASE, authorised_until="2999-01-01"))
    Target.objects.update(due_at=timezone.now() - timedelta(hours=1))
    before = read()
    admin_client.get("/host/secret.example")
    after = read()
    missing, count = (
        ("filesearch_requests_total", "/host/<name>", "404"),
        ("filesearch_request_seconds_count",),
    )
    assert [after[key] - before.get(key, 0) for key in (missing, count)] == [1, 2]
    assert after["filesearch_targets", "never_scanned"] == 1
    assert after[("filesearch_target_overdue_seconds",)] >= 3600
    assert "example" not in str(after)


def test_sigterm_ends_a_scan_cleanly_and_every_log_line_is_json(process_env, server, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def hang(request):
        asked.set()
        released.wait(60)

    server.routes = {"/": listing("a", "b"), "/a": file(b"a"), "/b": hang}
    # With inspection, the first file might still be in hand when the second is asked for.
    in_turn = {"connections": 1, "inspects": False}
    save_target(Target(url=server.url, authorised_until="2999-01-01", **in_turn))
    env = process_env | {"FILESEARCH_LOG": "json", "FILESEARCH_ALLOW_NETWORKS": "127.0.0.1"}
    port = free_port()
    with (
        (tmp_path / "log").open("w") as log,
        running([*MANAGE, "serve", "--bind", str(port)], port, env=env, stderr=log) as site,
    ):
        assert fetch(f"{site}/a%1B%0Ab?q=secret")[1] == 404
        assert asked.wait(60)
    released.set()
    assert (Scan.objects.get().outcome, ids_being_scanned()) == ("interrupted", set())
    assert names("hash:*") == ["a"]
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    [request] = [line for line in lines if line["message"] == "request"]
    assert [request[key] for key in ("path", "status", "address")] == [
        "/a\x1b\nb",
        404,
        "127.0.0.1",
    ]
    assert (lines[-1]["message"], "secret" in str(lines)) == (f"{server.url}: interrupted", False)


@pytest.mark.once
def test_settings_that_cannot_work_stop_the_start_and_say_how_to_fix_them(process_env):
    settings = {
        "FILESEARCH_ACESS": "login",
        "FILESEARCH_ALLOWED_HOSTS": "https://search.example.org",
        "FILESEARCH_SITE_URL": "https://search.example.org",
        "FILESEARCH_DEBUG": "1",
        "FILESEARCH_EMAIL_FROM": "alerts",
    }
    ran = call(*MANAGE, "serve", "--bind", str(free_port()), env=process_env | settings, timeout=60)
    hints = [
        "Did you mean FILESEARCH_ACCESS?",
        "no scheme, port or path",
        "Add it to FILESEARCH_ALLOWED_HOSTS",
    ]
    hints += ["Set FILESEARCH_PROXIES", "FILESEARCH_DEBUG would", "filesearch@example.org"]
    assert (ran.returncode, [hint for hint in hints if hint not in ran.stderr]) == (1, [])
