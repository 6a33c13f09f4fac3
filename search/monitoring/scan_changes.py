"""Reading what a scan found changed, a page at a time."""

from typing import NamedTuple

from search.backends.loading import load_records
from search.backends.suppression import exclude_suppressed
from search.models import Scan, ScanChange
from search.values.record import Record

KINDS = {kind.name.lower(): kind for kind in ScanChange.Kind}


class ScanChangePage(NamedTuple):
    items: list[tuple[str, Record]]
    next_after: int | None


def changes_of(scan: Scan, kind: str, after: int, limit: int) -> ScanChangePage:
    rows = scan.differences.filter(kind=KINDS[kind]) if kind else scan.differences.all()
    found = list(exclude_suppressed(rows).filter(id__gt=after).order_by("id")[: limit + 1])
    observations = load_records([row.observation_id for row in found])
    page = [row for row in found[:limit] if row.observation_id in observations]
    records = [observations[row.observation_id] for row in page]
    kinds = [ScanChange.Kind(row.kind).name.lower() for row in page]
    next_after = found[limit - 1].pk if len(found) > limit else None
    return ScanChangePage(list(zip(kinds, records, strict=True)), next_after)
