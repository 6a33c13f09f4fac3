"""The curators' background work."""

from django.conf import settings

from search.curation.retention import prune
from search.jobs.registry import Run, task
from search.values.times import DAY_SECONDS


@task("prune", every_seconds=DAY_SECONDS, is_enabled=lambda: settings.RETENTION_DAYS)
def prune_history(run: Run) -> None:
    if settings.RETENTION_DAYS:
        prune(settings.RETENTION_DAYS, "the worker", lambda: not run.stopping.is_set())
