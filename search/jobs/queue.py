"""Adding jobs to the queue, and leasing them. A conditional update gives each to one worker."""

import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from search.jobs.registry import Task
from search.models import Job, JobInput
from search.models.jobs import UNFINISHED

_MOST_JOBS_IN_A_BATCH = 500


def in_seconds(seconds: float) -> Any:
    """Return an expression for a time by the database's clock."""
    return Now() + timedelta(seconds=seconds) if seconds else Now()


def unfinished(*task_names: str) -> QuerySet[Job]:
    """Return the waiting and running jobs of some tasks, or of all."""
    jobs = Job.objects.filter(state__in=UNFINISHED)
    return jobs.filter(task__in=task_names) if task_names else jobs


def running(task_name: str) -> QuerySet[Job]:
    """Return the task's jobs that a live worker has."""
    return Job.objects.filter(task=task_name, state=Job.State.RUNNING, lease_until__gte=Now())


def enqueue(task: Task, key: object = None, **fields: Any) -> Job:
    """Add a job with these fields. If the key has an unfinished job already, return that one."""
    if key is None:
        return Job.objects.create(task=task.name, **fields)
    return unfinished().get_or_create(fields, task=task.name, key=str(key))[0]


def enqueue_ids(task_name: str, ids: Collection[int], per_job: int = 5000, **fields: Any) -> None:
    """Add jobs of a batch task for these ids. `ids_of` gives them back."""
    ordered = sorted(ids)
    parts = (ordered[start : start + per_job] for start in range(0, len(ordered), per_job))
    Job.objects.bulk_create(
        Job(task=task_name, arguments={"ids": part}, size=len(part), **fields) for part in parts
    )


def ids_of(jobs: Iterable[Job]) -> set[int]:
    return {row_id for job in jobs for row_id in job.arguments["ids"]}


def enqueue_with_input(task: Task, pieces: Iterable[bytes], **fields: Any) -> Job:
    """Add a job whose input is too large for its arguments. `read_input` gives it back."""
    with transaction.atomic():
        job = enqueue(task, **fields)
        for piece in pieces:
            JobInput.objects.create(job=job, data=piece)
    return job


def read_input(job: Job) -> Iterator[bytes]:
    for piece_id in list(job.inputs.order_by("id").values_list("id", flat=True)):
        yield bytes(JobInput.objects.get(id=piece_id).data)


def _is_abandoned(worker: str) -> Q:
    # A worker leaves out the jobs that it is running. Any other in its name is from before it was
    # restarted, or from when the database failed.
    return Q(state=Job.State.RUNNING) & (Q(lease_until__lt=Now()) | Q(worker=worker))


def ready(worker: str = "") -> QuerySet[Job]:
    """Return the jobs that could start now."""
    jobs = Job.objects.filter(
        Q(state=Job.State.WAITING, run_after__lte=Now()) | _is_abandoned(worker)
    )
    pauses = Job.objects.filter(state=Job.State.WAITING, run_after__gt=Now(), pauses_group=True)
    paused: dict[str, list[str]] = {}
    for task_name, group in pauses.values_list("task", "group").distinct():
        paused.setdefault(task_name, []).append(group)
    for task_name, groups in paused.items():
        jobs = jobs.exclude(task=task_name, group__in=groups)
    return jobs


def unleased(worker: str) -> QuerySet[Job]:
    """Return the jobs that no worker has, whether or not their time has come."""
    return Job.objects.filter(Q(state=Job.State.WAITING) | _is_abandoned(worker))


def claim(task: Task, candidates: QuerySet[Job], worker: str) -> list[Job]:
    """Lease the task's next job, or its next batch. Return nothing only if there is none."""
    candidates = candidates.filter(task=task.name)
    # A first attempt goes before a retry, which is more likely to hang.
    in_order = candidates.order_by("attempts", "id").values_list("id", "size")
    while ids := _fill_batch(in_order[: _MOST_JOBS_IN_A_BATCH if task.batch_size else 1], task):
        if candidates.filter(id__in=ids).update(
            state=Job.State.RUNNING,
            worker=worker,
            lease_until=in_seconds(settings.LEASE_SECONDS),
            attempts=F("attempts") + 1,
            pauses_group=False,
        ):
            return list(held_by(worker, ids).order_by("id"))
    return []


@contextmanager
def leased(task: Task) -> Iterator[list[Job]]:
    """Take the task's next batch, even before its time, to do it here instead of in a worker.

    The jobs are deleted if the block ends well. The lease is not renewed, so this is for jobs that
    do no harm if a worker repeats them.
    """
    name = secrets.token_hex(16)
    jobs = claim(task, unleased(name), name)
    held = held_by(name, [job.pk for job in jobs])
    try:
        yield jobs
    except BaseException:
        release(held)
        raise
    if jobs:
        held.only("id").delete()


def _fill_batch(jobs: Iterable[tuple[int, int]], task: Task) -> list[int]:
    ids, total = [], 0
    for job_id, size in jobs:
        ids.append(job_id)
        if (total := total + size) >= task.batch_size:
            break
    return ids


def held_by(worker: str, ids: Collection[int]) -> QuerySet[Job]:
    return Job.objects.filter(id__in=ids, state=Job.State.RUNNING, worker=worker)


def renew(worker: str, ids: Collection[int]) -> set[int]:
    """Extend the leases of these jobs. Return the ids of those that the worker still has."""
    held = held_by(worker, ids)
    held.update(lease_until=in_seconds(settings.LEASE_SECONDS))
    return set(held.values_list("id", flat=True))


def release(jobs: QuerySet[Job]) -> None:
    """Put jobs that were interrupted back in the queue. The attempt does not count."""
    jobs.update(state=Job.State.WAITING, attempts=F("attempts") - 1)


def end_waits() -> None:
    """Make every waiting job due now, except those that pause their group."""
    waiting = Job.objects.filter(state=Job.State.WAITING, run_after__gt=Now(), pauses_group=False)
    waiting.update(run_after=Now())
