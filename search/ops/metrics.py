"""What Prometheus is told. No label holds a host, a path or a user."""

import math
from collections.abc import Iterator
from itertools import accumulate

from django.db.models import Count
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from search.backends.cluster import cluster_health
from search.db import counters
from search.jobs import health, queue
from search.models import Delivery, Host, Scan
from search.monitoring import targets
from search.monitoring.coverage import state_counts
from search.store.outbox import SUBSCRIBERS

MEDIA_TYPE = CONTENT_TYPE_LATEST

_BOUNDS_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, math.inf)


def count_request(route: str, status: int, seconds: float) -> None:
    bound = next(bound for bound in _BOUNDS_SECONDS if seconds <= bound)
    counters.add({f"answers {route} {status}": 1, f"within {bound}": 1, "seconds": seconds})


def exposition() -> bytes:
    return generate_latest(_Metrics())


class _Metrics(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _of_requests()
        yield from _of_work()
        yield from _of_cluster()


def _of_requests() -> Iterator[Metric]:
    totals = counters.totals()
    answers = CounterMetricFamily("filesearch_requests", "Requests.", labels=["route", "status"])
    for name, value in totals.items():
        if name.startswith("answers "):
            answers.add_metric(name.split()[1:], value)
    yield answers
    counts = accumulate(totals.get(f"within {bound}", 0) for bound in _BOUNDS_SECONDS)
    yield HistogramMetricFamily(
        "filesearch_request_seconds",
        "Time until an answer starts.",
        buckets=list(zip(map(floatToGoString, _BOUNDS_SECONDS), counts, strict=True)),
        sum_value=totals.get("seconds", 0),
    )


def _of_work() -> Iterator[Metric]:
    states = GaugeMetricFamily("filesearch_targets", "Targets.", labels=["state"])
    for state, count in state_counts().items():
        states.add_metric([state.value], count)
    yield states
    waiting = Delivery.objects.filter(state=Delivery.State.WAITING)
    refused = Delivery.objects.filter(state=Delivery.State.REFUSED)
    for name, meaning, value in (
        ("hosts", "Hosts in the index.", Host.objects.count()),
        ("scans_running", "Scans under way.", Scan.objects.filter(outcome="running").count()),
        (
            "target_overdue_seconds",
            "The longest that a due target has waited for a worker.",
            targets.overdue_seconds(),
        ),
        ("deliveries_waiting", "Alerts that have yet to arrive.", waiting.count()),
        ("deliveries_failing", "Those that have failed.", waiting.exclude(problem="").count()),
        ("deliveries_refused", "Alerts that are not tried again.", refused.count()),
        (
            "changes_waiting",
            "Writes that a subscriber has yet to deal with.",
            queue.unfinished(*SUBSCRIBERS).count(),
        ),
        ("workers", "Workers that are alive.", health.live_workers().count()),
        (
            "workers_stalled",
            "Workers that have gone silent without being stopped.",
            health.stalled_workers().count(),
        ),
        (
            "job_overdue_seconds",
            "The longest that a job which could start has waited for a worker.",
            health.overdue_seconds(),
        ),
        ("database_writable", "Whether a write succeeds.", int(not health.write_failure())),
    ):
        yield GaugeMetricFamily(f"filesearch_{name}", meaning, value)
    jobs = GaugeMetricFamily("filesearch_jobs", "Unfinished jobs.", labels=["task", "state"])
    for *labels, count in queue.unfinished().values_list("task", "state").annotate(Count("id")):
        jobs.add_metric(labels, count)
    yield jobs


def _of_cluster() -> Iterator[Metric]:
    if cluster := cluster_health():
        for name, meaning, value in (
            ("up", "Whether the search cluster can answer.", int(cluster.state == "ok")),
            ("lag_seconds", "The age of the oldest change that it lacks.", cluster.lag_seconds),
            ("changes_waiting", "Changes that it lacks.", cluster.changes_waiting),
        ):
            yield GaugeMetricFamily(f"filesearch_cluster_{name}", meaning, value)
