"""The search function, which every page, API and command calls."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from search.backends.base import Page, SearchBackend
from search.backends.router import run_on_backend
from search.backends.sql.backend import SqlBackend
from search.db import dialect
from search.query.budget import query_budget, time_budget
from search.query.errors import TooSlow
from search.query.paging import Cursor, check_sort, parse_cursor
from search.query.reader import Query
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
    span = range(skip, skip + limit)
    records, places, has_more, count = _Pager(query, sort).page(start, span, counts=True)
    has_next, has_previous = has_more, start is not None
    if start and start.is_backward:
        records, places, has_next, has_previous = records[::-1], places[::-1], True, has_more
    seen = skip + len(places) + has_more if places or has_more else 0
    total, is_exact = count or (seen, not (start or has_more or skip))
    return Results(
        records,
        total,
        is_exact,
        str(places[-1]) if places and has_next else None,
        str(replace(places[0], is_backward=True)) if places and has_previous else None,
    )


def all_matches(query: Query, *, sort: str = "", limit: int | None = None) -> Iterator[Record]:
    """Every match, fetched a page at a time. The time budget applies to each page."""
    pager, start = _Pager(query, check_sort(sort)), None
    dialect().reduce_memory_use()
    while limit != 0:
        size = min(limit or _STREAM_PAGE_SIZE, _STREAM_PAGE_SIZE)
        records, places, has_more, _ = pager.page(start, range(size), counts=False)
        yield from records
        if not has_more:
            return
        start, limit = places[-1] if places else start, limit and limit - len(records)


class _Pager:
    """Both engines have the same order, so either can go on from where the other stopped."""

    def __init__(self, query: Query, sort: str) -> None:
        self._query, self._condition, self._sort = query, query.condition, sort
        self._database = SqlBackend()

    def page(self, start: Cursor | None, span: range, *, counts: bool) -> Page:
        def read(backend: SearchBackend) -> Page:
            return backend.page(self._condition, self._sort, start, span, counts)

        def on_database() -> Page:
            budget, began = query_budget(), time.monotonic()
            if not self._database.has_begun:
                # The rows are worth showing even if counting never ends, so time is kept back.
                early = began - budget.seconds * _SHARE_KEPT_FOR_ROWS
                try:
                    with time_budget(began=early):
                        return read(self._database)
                except TooSlow:
                    if not self._database.has_begun:
                        raise
            with time_budget(began=began):
                return read(self._database)

        return run_on_backend(self._query, read, on_database=on_database)
