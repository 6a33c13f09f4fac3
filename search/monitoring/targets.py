"""Targets: saving them, their schedule, and the options of their scans."""

import os
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Min, Q, QuerySet, Value
from django.db.models.functions import Least
from django.utils import timezone

from search.crawl.options import CrawlOptions
from search.http.options import ConnectionOptions, Credentials, tls_context
from search.jobs import queue
from search.jobs.health import seconds_since
from search.listings.entries import directory_of
from search.models import Owner, Target
from search.models.names import lookup_key
from search.monitoring.coverage import count_exposed, unsuppressed
from search.monitoring.named_paths import parse_named_paths
from search.values.text import decode, fold, normal
from search.values.urls import DEFAULT_PORTS, Url

PASSWORD_PREFIX = "FILESEARCH_PASSWORD_"
SCAN_TASK = "scan"


def key_of(url: Url) -> int:
    """Return a target's unique key. With or without its slash, a directory is one target."""
    is_directory = not url.query and directory_of(url) == url.as_directory()
    return lookup_key(str(url.as_directory() if is_directory else url).encode())


def save_target(target: Target) -> None:
    start = target.start
    if target.pk and target.key != key_of(start):
        # What was found at the old URL says nothing of the new one.
        target.scanned_at = target.rehashed_at = target.last_scan = None
        target.scanned_files.all().delete()
    target.key, target.host_name = key_of(start), start.host
    target.port = None if start.port == DEFAULT_PORTS[start.scheme] else start.port
    target.directory = normal(decode(directory_of(start).directory))
    target.owner_folded = fold(target.owner)
    target.owned_by = Owner.named(target.owner) if target.owner else None
    interval = timedelta(hours=target.interval_hours)
    target.due_at = target.scanned_at + interval if target.scanned_at else timezone.now()
    target.save()
    count_exposed(Target.objects.filter(pk=target.pk))


def authorised() -> QuerySet[Target]:
    return unsuppressed(Target).filter(authorised_until__gte=timezone.localdate(), is_sample=False)


def request_scans(targets: QuerySet[Target]) -> int:
    """Have them scanned now. Return how many are still authorised, and so will be."""
    chosen = authorised().filter(pk__in=targets.values("pk"))
    return chosen.update(is_requested=True, due_at=Least("due_at", Value(timezone.now())))


def due() -> QuerySet[Target]:
    """Return the targets that should be scanned now, the most urgent first."""
    is_due = Q(is_requested=True) | Q(due_at__lte=timezone.now())
    return authorised().filter(is_due).order_by("-is_requested", "due_at", "id")


def ids_being_scanned() -> set[int]:
    return {int(key or 0) for key in queue.running(SCAN_TASK).values_list("key", flat=True)}


def overdue_seconds() -> int:
    """Return the longest time that a due target has waited for a worker."""
    waiting = due().exclude(id__in=ids_being_scanned())
    return seconds_since(waiting.aggregate(since=Min("due_at"))["since"])


def is_rehash_due(target: Target) -> bool:
    days = target.rehash_interval_days
    if days is None or target.rehashed_at is None or not target.hashes:
        return False
    return target.rehashed_at + timedelta(days=days) <= timezone.now()


def options_of(target: Target) -> CrawlOptions:
    return CrawlOptions(
        access=ConnectionOptions(
            connections=target.connections,
            requests_per_second=target.rate,
            credentials=_credentials(target),
            tls=tls_context(target.ca_certificate) if target.verifies_tls else False,
            private_networks=settings.ALLOW_NETWORKS,
        ),
        hashes=target.hashes,
        inspects=target.inspects and target.hashes,
        rehashes=is_rehash_due(target),
        obeys_robots=target.obeys_robots,
        exclusions=tuple(filter(None, map(str.strip, target.exclusions.splitlines()))),
        named_paths=parse_named_paths(target.also_paths, target.start),
        asks_for_imported=True,
        max_depth=target.max_depth,
        max_files=target.max_files,
        max_bytes=target.max_megabytes and target.max_megabytes * 2**20,
        max_seconds=target.max_minutes and target.max_minutes * 60,
    )


def _credentials(target: Target) -> Credentials | None:
    if not target.username:
        return None
    name = target.password_variable
    if not name.startswith(PASSWORD_PREFIX) or name not in os.environ:
        raise ImproperlyConfigured(f"the worker's environment has no password in {name}")
    return Credentials.of(target.start, target.username.encode(), os.fsencode(os.environ[name]))
