"""Scanning targets on their schedule."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import Error
from django.utils import timezone

from search.crawl.options import CrawlOptions
from search.jobs.execution import MAX_ATTEMPTS
from search.jobs.registry import Interrupted, Run, task
from search.models import Scan, Target
from search.monitoring import targets
from search.monitoring.coverage import count_exposed
from search.monitoring.scans import close_abandoned, run_scan

logger = logging.getLogger(__name__)


@task(
    targets.SCAN_TASK,
    threads=settings.SCAN_THREADS,
    find_due=lambda: targets.due().values_list("id", flat=True),
)
def scan_target(run: Run) -> None:
    # Another worker may have scanned it since the job was queued.
    target = targets.due().filter(id=int(run.job.key or 0)).first()
    if target is None:
        return
    # It stays due until the scan has ended, in case this worker is killed.
    Target.objects.filter(id=target.pk).update(is_requested=False, due_at=timezone.now())
    close_abandoned(target.scans.all(), silent_seconds=0)

    def options() -> CrawlOptions:
        # A scan that takes its worker down, by lack of memory say, must not do so for ever.
        if run.job.attempts > MAX_ATTEMPTS:
            raise ImproperlyConfigured(
                f"its worker was killed, or lost the database, in {MAX_ATTEMPTS} attempts in a row"
            )
        return targets.options_of(target)

    def heartbeat() -> None:
        run.stop_if_asked()
        # It may have been deleted, suppressed or given another URL, or have expired.
        if not targets.authorised().filter(id=target.pk, key=target.key).exists():
            raise Interrupted

    started, is_rehash = timezone.now(), targets.is_rehash_due(target)
    try:
        run_scan(target.start, options, target=target, heartbeat=heartbeat)
    except Interrupted:
        run.log(f"{target.url}: interrupted")
        raise
    except Error:
        raise
    except Exception as error:
        # The scan is stored as failed, and the target waits for its next turn.
        if not isinstance(error, ImproperlyConfigured):
            logger.exception("The scan of %s failed", target.url)

    scan = target.scans.order_by("-id").first()
    same = Target.objects.filter(id=target.pk, key=target.key)
    if scan and (hours := same.values_list("interval_hours", flat=True).first()):
        same.update(last_scan=scan, scanned_at=started, due_at=started + timedelta(hours=hours))
        count_exposed(same)
        if target.rehashed_at is None or (is_rehash and scan.outcome != Scan.Outcome.FAILED):
            same.update(rehashed_at=started)
        run.log(f"{target.url}: {scan.outcome}: {scan.summary}")


@task("close-abandoned-scans", every_seconds=300)
def close_abandoned_scans(run: Run) -> None:
    close_abandoned(Scan.objects.all())
