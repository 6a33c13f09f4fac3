"""Measure how far the cluster is behind, from the jobs that wait in the queue."""

from typing import NamedTuple

from django.db.models import QuerySet

from search.db import dialect
from search.db.statements import Sql
from search.jobs import queue
from search.models import Job
from search.models.cluster import ClusterJob
from search.values.times import now

_CHANGES = (ClusterJob.OBSERVATIONS, ClusterJob.DELETED, ClusterJob.HOSTS)
# Every search asks this. These jobs are deleted when they are done, so their state is no matter.
_BACKLOG = Sql(
    f"SELECT (SELECT min(created) FROM search_job WHERE task IN {tuple(map(str, _CHANGES))}), "
    f"(SELECT sum(size) FROM search_job WHERE task = '{ClusterJob.DELETED}')"
)


class Backlog(NamedTuple):
    lag_seconds: int
    """The age of the oldest change that cannot be searched yet."""
    deleted: int
    """How many rows the index may still have that the database has not."""


def backlog() -> Backlog:
    [(oldest, deleted)] = dialect().fetch_prepared(_BACKLOG)
    return Backlog(0 if oldest is None else max(1, now() - oldest), int(deleted or 0))


def changes() -> QuerySet[Job]:
    return queue.unfinished(*_CHANGES)


def copies() -> QuerySet[Job]:
    return queue.unfinished(ClusterJob.COPY)


def deleted_ids() -> list[int]:
    return sorted(queue.ids_of(queue.unfinished(ClusterJob.DELETED)))
