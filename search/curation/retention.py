"""Deleting old history, and what nothing points to. Present files and the audit log are kept."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from search.models import (
    AlertDigest,
    Delivery,
    Directory,
    File,
    Finding,
    FindingDigest,
    Host,
    ListedDirectory,
    Match,
    Name,
    Observation,
    Scan,
    ScanChange,
    Target,
    Upload,
)
from search.store.audit import record
from search.store.deleting import delete_batch, delete_if_unused, is_in_use
from search.store.outbox import drain_outbox, write_transaction
from search.values.record import Status
from search.values.times import DAY_SECONDS, now, to_datetime

_ROWS_AT_A_TIME = 5000

_Steps = Iterator[tuple[str, int]]


def prune(days: float, who: object, goes_on: Callable[[], bool] = lambda: True) -> Counter[str]:
    """In short transactions, for as long as `goes_on`. Return how many of each thing went."""
    counts: Counter[str] = Counter()
    before = max(0, now() - int(days * DAY_SECONDS))
    for what, count in chain(_reports(before), _past_files(before), _unused()):
        counts[what] += count
        if not goes_on():
            break
    drain_outbox()
    if counts := +counts:
        changes = {what: (count, 0) for what, count in counts.items()}
        record(who, "pruned", f"history older than {days:g} days", changes)
    return counts


def _ids(rows: QuerySet[Any], count: int = _ROWS_AT_A_TIME) -> Iterator[list[int]]:
    last = 0
    while ids := list(rows.filter(id__gt=last).order_by("id").values_list("id", flat=True)[:count]):
        yield ids
        last = ids[-1]


def _past_files(before: int) -> _Steps:
    old = Observation.objects.filter(last_seen__lt=before).exclude(status=Status.PRESENT)
    # A file that went today may have been last seen long ago, and what tells of that is kept.
    telling = (
        ScanChange.objects.all(),
        Match.objects.exclude(digest=None),
        Finding.objects.exclude(closed__lt=before),
    )
    old = old.filter(*(~Exists(rows.filter(observation=OuterRef("pk"))) for rows in telling))
    for ids in _ids(old):
        with write_transaction() as change_set:
            # A file may have come back since it was chosen.
            deleted = delete_batch(old.filter(id__in=ids), change_set)
        yield "past observations", deleted


def _reports(before: int) -> _Steps:
    is_latest = Exists(Target.objects.filter(last_scan=OuterRef("pk")))
    scans = Scan.objects.filter(~is_latest, updated__lt=before)
    # One scan can have a million differences.
    for ids in _ids(scans, 10):
        Scan.objects.filter(id__in=ids).delete()
        yield "scans", len(ids)
    waiting = Delivery.objects.filter(state=Delivery.State.WAITING)
    is_waiting = Exists(waiting.filter(digest=OuterRef("pk")))
    for ids in _ids(
        AlertDigest.objects.filter(~is_waiting, held_until=None, created__lt=before), 100
    ):
        with write_transaction():
            # What still matches must be remembered, or it would be news again.
            Match.objects.filter(digest__in=ids, is_current=False).delete()
            Match.objects.filter(digest__in=ids).update(digest=None)
            AlertDigest.objects.filter(id__in=ids).delete()
        yield "digests", len(ids)
    is_waiting = Exists(waiting.filter(finding_digest=OuterRef("pk")))
    for ids in _ids(FindingDigest.objects.filter(~is_waiting, created__lt=before), 100):
        FindingDigest.objects.filter(id__in=ids).delete()
        yield "digests", len(ids)
    # A target's next scan returns to its directories, however long ago they were last read.
    unwatched = ListedDirectory.objects.exclude(host_name__in=Target.objects.values("host_name"))
    yield "directories to return to", unwatched.filter(last_listed__lt=before).delete()[0]
    yield "upload reports", Upload.objects.filter(created__lt=to_datetime(before)).delete()[0]


def _unused() -> _Steps:
    for what, rows in {
        "names": Name.objects.all(),
        "directories": Directory.objects.all(),
        "contents": File.objects.all(),
        # A curator's correction waits for the host to be seen again.
        "hosts": Host.objects.filter(curated={}),
    }.items():
        for ids in _ids(rows):
            unused = rows.filter(~is_in_use(rows.model), id__range=(ids[0], ids[-1]))
            yield (
                f"unused {what}",
                delete_if_unused(rows.model, list(unused.values_list("id", flat=True))),
            )
