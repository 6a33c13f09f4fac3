"""Reading what a scan found changed, a page at a time."""

from typing import NamedTuple

from search.models import Difference, Scan
from search.query.loading import load_records
from search.query.suppressions import shown
from search.values.record import Record

KINDS = {kind.name.lower(): kind for kind in Difference.Kind}


class DifferencePage(NamedTuple):
    items: list[tuple[str, Record]]
    next_after: int | None


def differences_of(scan: Scan, kind: str, after: int, limit: int) -> DifferencePage:
    rows = scan.differences.filter(kind=KINDS[kind]) if kind else scan.differences.all()
    found = list(shown(rows).filter(id__gt=after).order_by("id")[: limit + 1])
    observations = load_records([row.observation_id for row in found])
    page = [row for row in found[:limit] if row.observation_id in observations]
    records = [observations[row.observation_id] for row in page]
    kinds = [Difference.Kind(row.kind).name.lower() for row in page]
    next_after = found[limit - 1].pk if len(found) > limit else None
    return DifferencePage(list(zip(kinds, records, strict=True)), next_after)
