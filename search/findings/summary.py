"""The figures of one month, counted from the periods of findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from search.findings.ledger import Kind
from search.findings.services import exclude_hidden
from search.findings.warnings import warnings_about
from search.models import FindingPeriod, Owner
from search.models.findings import TO_DO, State
from search.models.rules import Severity
from search.monitoring.ownership import NO_OWNER, find_owner
from search.query.errors import QueryError
from search.values import InvalidValue
from search.values.months import Month
from search.values.times import now

TREND_MONTHS = 12

Periods = QuerySet[FindingPeriod]
_OwnerAndSeverity = tuple[int | None, int]

# The figure that a change of state counts towards, by its cause and the new state.
_FIGURE_OF_CHANGE: dict[tuple[str, str], str] = {
    (Kind.OPENED, State.OPEN): "opened",
    (Kind.REOPENED, State.OPEN): "reopened",
    (Kind.FIXED, State.FIXED): "fixed",
    (Kind.DECIDED, State.ACCEPTED): "accepted",
    (Kind.DECIDED, State.DISMISSED): "dismissed",
    (Kind.CLEARED, State.DISMISSED): "dismissed",
    (Kind.CLOSED, State.DISMISSED): "closed_with_rule",
}
_COUNTS = ("open", "removed", "overdue", *_FIGURE_OF_CHANGE.values())


class Figures(NamedTuple):
    """The first three are as the month ended. The others count what happened during it."""

    open: int
    removed: int
    overdue: int
    opened: int
    reopened: int
    fixed: int
    accepted: int
    dismissed: int
    closed_with_rule: int
    median_seconds_to_fix: int | None


class TrendPoint(NamedTuple):
    month: Month
    open: int
    removed: int
    opened: int
    reopened: int
    fixed: int

    @property
    def to_do(self) -> int:
        return self.open + self.removed


@dataclass(frozen=True)
class Summary:
    month: Month
    owner: str | None
    """The name that it is limited to, which may be `NO_OWNER`."""
    is_complete: bool
    """Whether the month has ended."""
    as_of: int
    total: Figures
    by_severity: list[tuple[Severity, Figures]]
    by_owner: list[tuple[Owner | None, Figures]]
    trend: list[TrendPoint]
    """It starts no earlier than the first finding, so it is empty for a month before that."""
    warnings: list[str]


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    seconds_to_fix: list[int] = field(default_factory=list)


def summarise(month_text: str | None = None, owner_name: str | None = None) -> Summary:
    """Sum up a month, by default this one so far. Raises `QueryError` for a bad month or owner."""
    time = now()
    month = _parse_month(month_text, Month.of(time))
    as_of, is_complete = min(time, month.end_seconds), time >= month.end_seconds
    periods = exclude_hidden(FindingPeriod.objects.all(), "finding_id")
    if owner_name:
        owner = None if owner_name == NO_OWNER else find_owner(owner_name)
        periods = periods.filter(owner=owner)
        owner_name = owner.name if owner else NO_OWNER

    of_severity, of_owner = defaultdict(list), defaultdict(list)
    tallies = _tally(periods, month, as_of)
    for (owner_id, severity), tally in tallies.items():
        of_severity[severity].append(tally)
        of_owner[owner_id].append(tally)
    owners = Owner.objects.only("name", "key").in_bulk(list(filter(None, of_owner)))
    by_owner = [(owners.get(pk), _figures(each)) for pk, each in of_owner.items()]
    return Summary(
        month=month,
        owner=owner_name or None,
        is_complete=is_complete,
        as_of=as_of,
        total=_figures(tallies.values()),
        by_severity=[(level, _figures(of_severity[level])) for level in reversed(Severity)],
        by_owner=sorted(by_owner, key=_most_urgent_first),
        trend=_trend(periods, month),
        # How targets stand today says nothing of a month that has ended.
        warnings=[] if is_complete else warnings_about({"owner": owner_name}),
    )


def _parse_month(text: str | None, this_month: Month) -> Month:
    try:
        month = Month.parse(text) if text else this_month
    except InvalidValue as error:
        raise QueryError(f"month: {error}") from None
    if month > this_month:
        raise QueryError(f"month: {month} has not begun", advice=f"The latest is {this_month}.")
    return month


def _tally(periods: Periods, month: Month, as_of: int) -> dict[_OwnerAndSeverity, _Tally]:
    tallies: defaultdict[_OwnerAndSeverity, _Tally] = defaultdict(_Tally)
    at_end = periods.filter(state__in=TO_DO, month__lte=month.number, until__gt=month.number)
    for owner_id, severity, state, count, overdue in at_end.values_list(
        "owner", "severity", "state"
    ).annotate(count=Count("*"), overdue=Count("due", filter=Q(due__lt=as_of))):
        tallies[owner_id, severity].counts.update({state: count, "overdue": overdue})

    begun = periods.filter(month=month.number)
    # With `until`, the groups come in the order of the index, and need no sorting.
    changes = begun.values_list("cause", "state", "until", "owner", "severity")
    for cause, state, _, owner_id, severity, count in changes.annotate(count=Count("*")):
        if name := _FIGURE_OF_CHANGE.get((cause, state)):
            tallies[owner_id, severity].counts[name] += count
    fixes = begun.filter(cause=Kind.FIXED).values_list("owner", "severity", "seconds_open")
    for owner_id, severity, seconds in fixes:
        tallies[owner_id, severity].seconds_to_fix.append(seconds or 0)
    return tallies


def _figures(tallies: Iterable[_Tally]) -> Figures:
    counts: Counter[str] = Counter()
    seconds: list[int] = []
    for tally in tallies:
        counts.update(tally.counts)
        seconds += tally.seconds_to_fix
    middle = round(median(seconds)) if seconds else None
    return Figures(**{name: counts[name] for name in _COUNTS}, median_seconds_to_fix=middle)


def _most_urgent_first(row: tuple[Owner | None, Figures]) -> tuple[int, int, str]:
    owner, figures = row
    return -figures.overdue, -figures.open - figures.removed, owner.key if owner else ""


def _trend(periods: Periods, last: Month) -> list[TrendPoint]:
    columns = periods.filter(month__lte=last.number).values_list("month", "cause", "state", "until")
    groups = list(columns.annotate(count=Count("*")))
    if not groups:
        return []
    first = max(min(group[0] for group in groups), last.number - TREND_MONTHS + 1)
    counts = {number: Counter[str]() for number in range(first, last.number + 1)}
    for began, cause, state, until, count in groups:
        if began in counts and (name := _FIGURE_OF_CHANGE.get((cause, state))):
            counts[began][name] += count
        if state in TO_DO:
            for number in range(max(began, first), min(until, last.number + 1)):
                counts[number][state] += count
    return [
        TrendPoint(Month(number), *(counted[name] for name in TrendPoint._fields[1:]))
        for number, counted in counts.items()
    ]
