"""Keeping each finding's periods, from which any month's figures are counted.

A month shows a finding with the severity, owner and due time that it had at the month's end. So a
change to those rewrites this month's periods, and leaves what earlier months show as it was.
"""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from search.db import dialect
from search.db.common import Row, update
from search.db.lookups import AnyId
from search.models import Finding, FindingPeriod
from search.models.findings import STILL_CURRENT
from search.values.months import Month

_TABLE = FindingPeriod._meta.db_table
_DETAILS = ["severity", "owner_id", "due"]
_COLUMNS = ["finding_id", "month", "until", "cause", "state", "seconds_open", *_DETAILS]


class StateChange(NamedTuple):
    finding: Finding
    time: int
    cause: str
    state: str
    seconds_open: int | None


def start_periods(changes: Sequence[StateChange]) -> None:
    """Store a period for each change, in order, and end the one before it."""
    rows: list[Row] = []
    next_month: dict[int, int] = {}
    for finding, time, *what in reversed(changes):
        until = next_month.get(finding.pk, STILL_CURRENT)
        month = next_month[finding.pk] = min(Month.of(time).number, until)
        details = (finding.severity, finding.owner_id, finding.due)
        rows.append((finding.pk, month, until, *what, *details))
    if rows:
        ending = periods_of(list(next_month)).values_list("finding", "id", "until")
        ends = [(next_month[f], pk) for f, pk, until in ending if until == STILL_CURRENT]
        update(_TABLE, ["until"], ends)
        dialect().load(_TABLE, _COLUMNS, rows[::-1])


def periods_of(finding_ids: list[int]) -> QuerySet[FindingPeriod]:
    return FindingPeriod.objects.filter(AnyId(F("finding_id"), sorted(finding_ids)))


def copy_details(periods: QuerySet[FindingPeriod], time: int) -> None:
    """Give periods their finding's severity, owner and due time, from this month on."""
    month = Month.of(time).number
    recent = periods.filter(Q(month__gte=month) | Q(until__gt=month))
    rewritten, ended, continued = [], [], []
    for pk, finding_id, first, until, state, *details in recent.values_list(
        *("id", "finding", "month", "until", "state"),
        *_DETAILS,
        *(f"finding__{name}" for name in _DETAILS),
    ):
        old, new = details[: len(_DETAILS)], details[len(_DETAILS) :]
        if old != new and first >= month:
            rewritten.append((*new, pk))
        elif old != new:
            ended.append((month, pk))
            continued.append((finding_id, month, until, "", state, None, *new))
    update(_TABLE, _DETAILS, rewritten)
    update(_TABLE, ["until"], ended)
    dialect().load(_TABLE, _COLUMNS, continued)
