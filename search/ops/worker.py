"""The worker, which scans targets, sends alerts and feeds a cluster. Many can share a database."""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import Error, close_old_connections
from django.utils import timezone

from search.alerts.delivery import deliver_due
from search.alerts.evaluation import evaluate_due
from search.backends.cluster import feed_forever
from search.curation.retention import prune
from search.db.common import cause_of
from search.models import Scan, Target
from search.monitoring import targets
from search.monitoring.coverage import count_exposed
from search.monitoring.scans import Abandon, close_abandoned, run_scan
from search.store.outbox import drain_outbox
from search.values.times import DAY_SECONDS

POLL_SECONDS = 2.0
_TIDY_EVERY_SECONDS = 300

_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, log: Callable[[str], None]) -> None:
        self.stopping = threading.Event()
        self._log_line = log
        self._tidy_at = self._prune_at = 0.0
        self._name = f"{socket.gethostname()[:60]}:{os.getpid()}:{secrets.token_hex(4)}"

    def run_forever(self) -> None:
        feeder = threading.Thread(target=feed_forever, args=(self._log_line, self.stopping))
        if settings.OPENSEARCH_NODES:
            feeder.start()
        try:
            self._keep_watch()
        finally:
            self.stopping.set()

    def _keep_watch(self) -> None:
        while not self.stopping.is_set():
            try:
                self.run_due()
            except Error as error:
                self._log_line(f"The database failed, and will be tried again: {cause_of(error)}")
                self._tidy_at = 0.0
            close_old_connections()
            self.stopping.wait(POLL_SECONDS)

    def run_due(self, *, is_once: bool = False) -> None:
        """Until nothing is due, or this worker is told to stop. `is_once` lets no alert wait."""
        # A process that was killed may have left these behind. One that is alive sees to its own,
        # and would only be held up by having it done again after each of its batches.
        if time.monotonic() >= self._tidy_at:
            drain_outbox()
            # If the database failed during a scan, this worker could not give its target back.
            targets.release_lease(self._name)
            close_abandoned(Scan.objects.all())
            self._tidy_at = time.monotonic() + _TIDY_EVERY_SECONDS
        while not self.stopping.is_set() and (target := targets.claim_due(self._name)):
            try:
                self._scan(target)
            finally:
                targets.release_lease(self._name)
            self._alert(is_early=False)
        if not self.stopping.is_set():
            self._alert(is_early=is_once)
        if settings.RETENTION_DAYS and time.monotonic() >= self._prune_at:
            prune(settings.RETENTION_DAYS, "the worker", lambda: not self.stopping.is_set())
            self._prune_at = time.monotonic() + DAY_SECONDS

    def _alert(self, *, is_early: bool) -> None:
        evaluate_due(self._log_line, is_early=is_early)
        deliver_due(self._log_line, is_early=is_early)

    def _scan(self, target: Target) -> None:
        def heartbeat() -> None:
            if self.stopping.is_set() or not targets.renew_lease(target, self._name):
                raise Abandon

        # Whoever had the lease before has lost it.
        close_abandoned(target.scans.all(), silent_seconds=0)
        started, is_rehash = timezone.now(), targets.is_rehash_due(target)
        try:
            run_scan(
                target.start, lambda: targets.options_of(target), target=target, heartbeat=heartbeat
            )
        except Abandon:
            self._log_line(f"{target.url}: interrupted")
            return
        except Error:
            raise
        except Exception as error:
            # One target's trouble must neither stop the others nor be tried again at once.
            if not isinstance(error, ImproperlyConfigured):
                _log.exception("The scan of %s failed", target.url)
        scan = target.scans.order_by("-id").first()
        ours = Target.objects.filter(id=target.pk, key=target.key, lease_holder=self._name)
        if scan and (hours := ours.values_list("interval_hours", flat=True).first()):
            ours.update(last_scan=scan, scanned_at=started, due_at=started + timedelta(hours=hours))
            count_exposed(ours)
            if target.rehashed_at is None or (is_rehash and scan.outcome != Scan.Outcome.FAILED):
                ours.update(rehashed_at=started)
            self._log_line(f"{target.url}: {scan.outcome}: {scan.summary}")
