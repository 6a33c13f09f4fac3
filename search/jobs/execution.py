"""Running a leased job, and storing how it ended."""

import logging

from django.db import Error, close_old_connections, connection, transaction
from django.db.models import QuerySet

from search.db.common import cause_of
from search.jobs import queue
from search.jobs.registry import Failed, Interrupted, Retry, Run, Task
from search.models import Job, JobInput
from search.values.times import now

MAX_ATTEMPTS = 5
_LONGEST_BACKOFF_SECONDS = 300

logger = logging.getLogger(__name__)


def execute(task: Task, run: Run) -> None:
    """Run the task's function, and finish or requeue its jobs. Raises a database's errors."""
    job = run.job
    held = queue.held_by(job.worker, [job.pk for job in run.jobs])
    backoff = min(2 ** min(job.attempts, 20), _LONGEST_BACKOFF_SECONDS)
    try:
        # Only a user's job is given up here. Nobody would start the others again.
        if job.title and job.attempts > MAX_ATTEMPTS:
            cause = job.error or "Its worker was killed each time."
            raise Failed(f"It was given up after {MAX_ATTEMPTS} attempts. {cause}")
        result = task.function(run)
    except Interrupted:
        queue.release(held)
    except Retry as retry:
        _retry(held, retry)
    except Failed as failure:
        _finish(job, held, state=Job.State.FAILED, error=str(failure))
    except Error as error:
        if not connection.in_atomic_block:
            close_old_connections()
            _retry(held, Retry(f"The database failed: {cause_of(error)}.", backoff))
        raise
    except Exception:
        logger.exception("Job %s (%s) failed", job.pk, task.name)
        message = "It met an unexpected error, which is in the worker's log."
        if job.title:
            _finish(job, held, state=Job.State.FAILED, error=message)
        else:
            _retry(held, Retry(message, backoff))
    except KeyboardInterrupt:
        queue.release(held)
        raise
    else:
        _finish(job, held, state=Job.State.DONE, result=result or "", error="")


def _retry(held: QuerySet[Job], retry: Retry) -> None:
    held.update(
        state=Job.State.WAITING,
        run_after=queue.in_seconds(retry.seconds),
        pauses_group=retry.pauses_group,
        error=str(retry),
    )


def _finish(job: Job, held: QuerySet[Job], **outcome: object) -> None:
    if not job.title:
        held.only("id").delete()
        return
    with transaction.atomic():
        if held.update(finished=now(), **outcome):
            JobInput.objects.filter(job=job).delete()
