"""Purging suppressed rows and pruning old history, as jobs."""

from django.conf import settings

from search.curation.retention import prune
from search.curation.suppressions import purge
from search.curation.uploads import import_upload
from search.jobs.registry import Run, task
from search.models import Suppression
from search.values.text import counted
from search.values.times import DAY_SECONDS

__all__ = ["import_upload", "prune_history", "purge_suppressed"]


@task("purge")
def purge_suppressed(run: Run) -> str:
    def progress(done: int, total: int) -> None:
        run.set_progress(f"{done:,} of {total:,} observations deleted", done, total)
        run.stop_if_asked()

    deleted = lifted = 0
    for suppression_id in run.job.arguments["ids"]:
        if suppression := Suppression.objects.filter(id=suppression_id).first():
            deleted += purge(suppression, run.job.arguments["who"], progress)
        else:
            lifted += 1
    spared = f" Suppressions that were lifted meanwhile, and so not purged: {lifted:,}."
    return f"Deleted {counted(deleted, 'observation')}.{spared * bool(lifted)}"


@task("prune", every_seconds=DAY_SECONDS, is_enabled=lambda: settings.RETENTION_DAYS)
def prune_history(run: Run) -> None:
    if settings.RETENTION_DAYS:
        prune(settings.RETENTION_DAYS, "the worker", lambda: not run.stopping.is_set())
