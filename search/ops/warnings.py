"""Warnings for staff when background work is not getting done."""

from search.components import freshness
from search.jobs import health, queue
from search.monitoring import targets
from search.values.text import counted


def current_warnings() -> list[str]:
    warnings = []
    if cause := health.write_failure():
        warnings.append(f"The database cannot be written, so nothing is being stored: {cause}.")
    warnings += [
        f"The worker {worker} has stalled or was killed: it has given no sign of life for "
        f"{_duration(health.seconds_since(worker.seen))}."
        for worker in health.stalled_workers()
    ]
    if not health.live_workers().exists() and (queue.ready().exists() or targets.due().exists()):
        warnings.append("No worker is running, and work is waiting. Run `filesearch worker`.")
    for what, seconds in (("job", health.overdue_seconds()), ("scan", targets.overdue_seconds())):
        if seconds > health.LATE_SECONDS:
            warnings.append(f"The queue is late: a {what} has waited for {_duration(seconds)}.")
    return warnings + freshness.refresh_failures()


def _duration(seconds: int) -> str:
    if seconds < 120:
        return counted(seconds, "second")
    return counted(seconds // 60, "minute") if seconds < 7200 else counted(seconds // 3600, "hour")
