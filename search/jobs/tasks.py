"""Removing old records of jobs and workers."""

from search.jobs import health
from search.jobs.registry import Run, task
from search.models import Job
from search.values.times import DAY_SECONDS, now

KEPT_DAYS = 30
_FORGET_WORKER_SECONDS = 900


@task("tidy-jobs", every_seconds=300)
def tidy(run: Run) -> None:
    Job.objects.filter(finished__lt=now() - KEPT_DAYS * DAY_SECONDS).delete()
    health.stalled_workers(_FORGET_WORKER_SECONDS).delete()
