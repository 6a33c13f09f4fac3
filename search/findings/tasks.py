"""Checking a host's findings again, as a job."""

import time
from typing import Any

from django.urls import reverse

from search.findings.checks import HostCheck, last_check_id
from search.jobs import queue
from search.jobs.registry import Failed, Run, task
from search.models import Host, Job
from search.query.errors import QueryError
from search.store import audit


@task("check-findings", threads=4)
def check_findings(run: Run) -> str:
    host = Host.objects.filter(id=run.job.arguments["host"]).first()
    if host is None:
        raise Failed("The host has been deleted.")

    def goes_on(done: int, total: int) -> bool:
        run.set_progress(f"{done:,} of {total:,} files checked", done, total)
        return not run.stopping.is_set()

    check = HostCheck(host, run.job.arguments["since"])
    try:
        if not check.run(goes_on):
            run.stop_if_asked()
    except QueryError as error:
        raise Failed(str(error)) from None
    return check.summary()


def start_check(host: Host, user: Any) -> Job:
    audit.record(user, "checked", host)
    return _queue_check(host, user, last_check_id())


def check_now(host: Host, user: Any, seconds: float) -> Job | None:
    """Check for some seconds in this thread, and queue a job for the rest, if any is left."""
    audit.record(user, "checked", host)
    since, deadline = last_check_id(), time.monotonic() + seconds
    is_done = HostCheck(host, since).run(lambda done, total: time.monotonic() < deadline)
    return None if is_done else _queue_check(host, user, since)


def _queue_check(host: Host, user: Any, since: int) -> Job:
    return queue.enqueue(
        check_findings,
        f"{host.pk}:{user.pk}",
        group=str(host.pk),
        arguments={"host": host.pk, "since": since},
        title=f"Check the findings on {host}"[:300],
        user=user,
        link=reverse("host-report", args=[host.name]),
    )
