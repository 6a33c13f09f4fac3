"""The write transaction, and the outbox: jobs that tell other features what it changed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import F, Value
from django.db.models.functions import Greatest

from search.db import dialect
from search.jobs import queue
from search.jobs.registry import task
from search.models import ClusterIndex, Job
from search.models.cluster import ClusterJob

HOSTS_PER_CLUSTER_JOB = 50
_BATCH_SIZE = 10_000
# A writer drains the outbox when it has finished. A worker that did so after each of its batches
# would only hold it up, so workers wait this long, in case the writer was killed.
_DELAY_SECONDS = 300


@dataclass
class ChangeSet:
    """What one transaction wrote, as ids."""

    observations: set[int] = field(default_factory=set)
    """Observations that were added or altered, if only in the hashes of their file."""
    deleted: set[int] = field(default_factory=set)
    """Observations that were deleted."""
    hosts: set[int] = field(default_factory=set)
    """Hosts whose address, country or network changed."""
    hosts_with_changed_files: set[int] = field(default_factory=set)
    """Hosts on which some file came, went, was refused, or changed in size or content."""
    hosts_with_changed_components: set[int] = field(default_factory=set)
    """Hosts whose copies of components, or the advisories that match those, have changed."""


Subscriber = Callable[[set[int]], None]
SUBSCRIBERS: dict[str, Subscriber] = {}
_FOLLOWING_COMPONENTS: set[str] = set()


def subscribe(name: str, subscriber: Subscriber, *, to_components: bool = False) -> None:
    """Have a function called with the ids of hosts whose files, or else components, changed.

    It may be called more than once for one change.
    """
    SUBSCRIBERS[name] = subscriber
    if to_components:
        _FOLLOWING_COMPONENTS.add(name)
    task(name, batch_size=_BATCH_SIZE)(lambda run: subscriber(queue.ids_of(run.jobs)))


@contextmanager
def write_transaction(*, dry_run: bool = False) -> Iterator[ChangeSet]:
    """A transaction that no other writer overlaps, so it may read, decide and then write."""
    change_set = ChangeSet()
    with transaction.atomic():
        dialect().lock_for_writing()
        yield change_set
        later = queue.in_seconds(_DELAY_SECONDS)
        for name in SUBSCRIBERS:
            if name in _FOLLOWING_COMPONENTS:
                queue.enqueue_ids(name, change_set.hosts_with_changed_components)
            else:
                queue.enqueue_ids(name, change_set.hosts_with_changed_files, run_after=later)
        _queue_for_cluster(change_set)
        if dry_run:
            transaction.set_rollback(True)


def _queue_for_cluster(changes: ChangeSet) -> None:
    """The database says whether there is a cluster, since this process may lack the setting."""
    # With the clock in it, a database that was put back in time still outdoes what the index has.
    higher = Greatest(F("version") + 1, Value(time.time_ns() // 1000))
    has_changes = changes.observations or changes.deleted or changes.hosts
    if has_changes and ClusterIndex.objects.update(version=higher):
        queue.enqueue_ids(ClusterJob.OBSERVATIONS, changes.observations)
        queue.enqueue_ids(ClusterJob.DELETED, changes.deleted)
        queue.enqueue_ids(ClusterJob.HOSTS, changes.hosts, HOSTS_PER_CLUSTER_JOB)


def drain_outbox() -> None:
    """Bring every subscriber up to date now, without waiting for a worker."""
    for name in SUBSCRIBERS:
        while notify(name):
            pass


def notify(name: str) -> bool:
    """Give one subscriber its next batch of changes. Return whether there was any.

    It includes jobs that a worker has leased, since the caller relies on their being done.
    """
    if jobs := list(queue.unfinished(name).order_by("id")[:_BATCH_SIZE]):
        SUBSCRIBERS[name](queue.ids_of(jobs))
        Job.objects.filter(id__in=[job.pk for job in jobs]).only("id").delete()
    return bool(jobs)
