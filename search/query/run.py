"""The search function, which every page, API and command calls."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.conf import settings

from search.database import engine
from search.database.common import OutOfTime
from search.query.errors import TooSlow
from search.query.loading import load_records
from search.query.paging import Cursor, Order, check_sort, order_from, parse_cursor
from search.query.plan import MAX_COUNT, Plan
from search.query.reader import Query
from search.query.strategies import Gathered, first_ids, gather
from search.values.record import Record

_SHARE_KEPT_FOR_ROWS = 0.1
_STREAM_PAGE_SIZE = 2000


@dataclass(frozen=True)
class Results:
    records: list[Record]
    count: int
    """Of all matches. Unless it is exact, there are at least this many."""
    count_is_exact: bool
    next_cursor: str | None
    previous_cursor: str | None


def search(
    query: Query,
    *,
    sort: str = "",
    cursor: str = "",
    limit: int = 20,
    skip: int = 0,
) -> Results:
    """One page of matches, or a `QueryError`. Skipping reads the rows skipped: prefer a cursor."""
    sort = check_sort(sort)
    start = parse_cursor(cursor, sort)
    is_backward = start is not None and start.is_backward
    matches = Matches(query)
    ids, rows = matches.page(order_from(sort, start), skip + limit + 1, slice(skip, skip + limit))
    rows = rows[::-1] if is_backward else rows
    has_more = len(ids) > skip + limit
    has_next, has_previous = (True, has_more) if is_backward else (has_more, start is not None)
    count, is_exact = matches.count() or (len(ids), start is None and not has_more)
    return Results(
        rows,
        count,
        is_exact,
        str(Cursor.at(rows[-1], sort)) if rows and has_next else None,
        str(Cursor.at(rows[0], sort, is_backward=True)) if rows and has_previous else None,
    )


def all_matches(query: Query, *, sort: str = "", limit: int | None = None) -> Iterator[Record]:
    """Every match, fetched a page at a time. The time budget applies to each page."""
    sort, start = check_sort(sort), None
    matches = Matches(query)
    engine().spare_memory()
    while limit != 0:
        size = min(limit or _STREAM_PAGE_SIZE, _STREAM_PAGE_SIZE)
        ids, rows = matches.page(order_from(sort, start), size, slice(size))
        yield from rows
        if len(ids) < size:
            return
        start, limit = Cursor.at(rows[-1], sort) if rows else start, limit and limit - len(rows)


class Matches:
    """The observations that a query matches. It is planned and counted with its first page."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._plan: Plan | None = None
        self._gathered: Gathered | None = None

    def page(self, order: Order, wanted: int, shown: slice) -> tuple[list[int], list[Record]]:
        """The first ids in an order, and the records of some of them, within one time budget."""
        deadline = time.monotonic() + settings.QUERY_SECONDS
        if self._plan is None:
            # The rows are worth showing even if counting never ends, so some time is kept back.
            early = deadline - settings.QUERY_SECONDS * _SHARE_KEPT_FOR_ROWS
            with suppress(OutOfTime), engine().deadline(early, is_planned=True):
                self._plan = Plan(self._query.condition)
                self._gathered = gather(self._plan, MAX_COUNT)
                return self._read(order, wanted, shown)
        with time_budget(deadline, is_planned=True):
            return self._read(order, wanted, shown)

    def count(self) -> tuple[int, bool] | None:
        """How many there are at least, and whether that is all. None if time ran out."""
        if self._gathered is None:
            return None
        total = self._gathered.total
        return (MAX_COUNT, False) if total is None else (total, True)

    def _read(self, order: Order, wanted: int, shown: slice) -> tuple[list[int], list[Record]]:
        if self._plan is None:
            raise OutOfTime
        ids = first_ids(self._plan, self._gathered or Gathered(), order, wanted)
        found = load_records(ids[shown])
        return ids, [found[row_id] for row_id in ids[shown] if row_id in found]


@contextmanager
def time_budget(deadline: float | None = None, *, is_planned: bool = False) -> Iterator[None]:
    """Stop the queries inside with `TooSlow` when the budget is spent."""
    try:
        deadline = deadline or time.monotonic() + settings.QUERY_SECONDS
        with engine().deadline(deadline, is_planned=is_planned):
            yield
    except OutOfTime:
        raise TooSlow(settings.QUERY_SECONDS) from None
