"""The queue of rows that the cluster has yet to get."""

import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.conf import settings
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Greatest

from search.db import dialect
from search.db.statements import Sql
from search.models import ClusterIndex, ClusterTask
from search.values.times import now

Kind = ClusterTask.Kind

HOSTS_PER_TASK = 50
_IDS_PER_TASK = 5000
_IDS_PER_CLAIM = 20_000
_TASKS_PER_CLAIM = 500
_LIVE = ClusterIndex.State.LIVE
_BACKLOG = Sql(
    f"SELECT (SELECT max(alias) FROM search_clusterindex WHERE state = '{_LIVE}'), "
    "(SELECT min(changed) FROM search_clustertask), "
    f"(SELECT sum(size) FROM search_clustertask WHERE kind = '{Kind.DELETED}')"
)


class Backlog(NamedTuple):
    alias: str | None
    """None until an index is live."""
    lag_seconds: int
    """The age of the oldest change that cannot be searched yet."""
    deleted: int
    """How many rows the index may still have that the database has not."""


def record(observations: Collection[int], deleted: Collection[int], hosts: Collection[int]) -> None:
    """Inside a write. It goes by the database, since this process may not have the setting."""
    # With the clock in it, a database that was put back in time still outdoes what the index has.
    higher = Greatest(F("version") + 1, Value(time.time_ns() // 1000))
    if (observations or deleted or hosts) and ClusterIndex.objects.update(version=higher):
        add(Kind.OBSERVATIONS, observations, now())
        add(Kind.DELETED, deleted, now())
        add(Kind.HOSTS, hosts, now())


def add(kind: Kind, ids: Collection[int], changed: int | None) -> None:
    ordered, size = sorted(ids), HOSTS_PER_TASK if kind == Kind.HOSTS else _IDS_PER_TASK
    parts = (ordered[start : start + size] for start in range(0, len(ids), size))
    ClusterTask.objects.bulk_create(
        ClusterTask(kind=kind, ids=part, size=len(part), changed=changed) for part in parts
    )


def changes() -> QuerySet[ClusterTask]:
    return ClusterTask.objects.filter(changed__isnull=False)


def copies() -> QuerySet[ClusterTask]:
    return ClusterTask.objects.filter(kind=Kind.COPY)


@contextmanager
def claimed(waiting: QuerySet[ClusterTask], ids: int | None = None) -> Iterator[list[ClusterTask]]:
    """The oldest that no other worker has, up to about so many ids.

    They are deleted if the block ends well. A lease only spares work, since it does no harm for two
    workers to send one row.
    """
    free, chosen, total = waiting.filter(lease_until__lte=now()), [], 0
    for task_id, size in free.order_by("id").values_list("id", "size")[:_TASKS_PER_CLAIM]:
        if total < (ids or _IDS_PER_CLAIM):
            chosen.append(task_id)
            total += size
    holder, until = secrets.token_hex(16), now() + int(settings.LEASE_SECONDS)
    if chosen:
        free.filter(id__in=chosen).update(lease_holder=holder, lease_until=until)
    ours = ClusterTask.objects.filter(id__in=chosen, lease_holder=holder)
    taken = list(ours)
    try:
        yield taken
    except BaseException:
        ours.update(lease_until=0)
        raise
    if taken:
        ClusterTask.objects.filter(id__in=[task.pk for task in taken]).delete()


def backlog() -> Backlog:
    [(alias, oldest, deleted)] = dialect().fetch_prepared(_BACKLOG)
    return Backlog(alias, 0 if oldest is None else max(1, now() - oldest), deleted or 0)


def deleted_ids() -> list[int]:
    waiting = ClusterTask.objects.filter(kind=Kind.DELETED).values_list("ids", flat=True)
    return [row_id for ids in waiting for row_id in ids]
