"""Whether background work is getting done: workers' heartbeats, the queue, and the database."""

from datetime import datetime, timedelta

from django.db import Error, transaction
from django.db.models import Min, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from search.db import dialect
from search.db.common import cause_of
from search.jobs import queue
from search.models import WorkerHeartbeat

HEARTBEAT_SECONDS = 5
STALLED_SECONDS = 30
LATE_SECONDS = 300
# The row that `write_failure` writes. It is no worker's.
_PROBE = ""


def beat(name: str) -> None:
    WorkerHeartbeat.objects.bulk_create(
        [WorkerHeartbeat(name=name, seen=Now())],
        update_conflicts=True,
        unique_fields=["name"],
        update_fields=["seen"],
    )


def remove_heartbeat(name: str) -> None:
    WorkerHeartbeat.objects.filter(name=name).delete()


def live_workers() -> QuerySet[WorkerHeartbeat]:
    return _workers().filter(seen__gte=Now() - timedelta(seconds=STALLED_SECONDS))


def stalled_workers(seconds: int = STALLED_SECONDS) -> QuerySet[WorkerHeartbeat]:
    """Return the workers that have gone silent without being stopped: killed, frozen or blocked."""
    return _workers().filter(seen__lt=Now() - timedelta(seconds=seconds))


def _workers() -> QuerySet[WorkerHeartbeat]:
    return WorkerHeartbeat.objects.exclude(name=_PROBE).order_by("seen")


def overdue_seconds() -> int:
    """Return the longest time that a job which could start has waited for a worker."""
    return seconds_since(queue.ready().aggregate(oldest=Min("run_after"))["oldest"])


def seconds_since(moment: datetime | None) -> int:
    return max(0, int((timezone.now() - moment).total_seconds())) if moment else 0


def write_failure() -> str:
    """Try a small write, and return why it failed. Another writer's lock is no failure."""
    try:
        with dialect().unless_locked(), transaction.atomic():
            beat(_PROBE)
    except Error as error:
        return cause_of(error)
    return ""
