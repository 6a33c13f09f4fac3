"""Run a search. Every page, API route and command calls these functions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from search.backends.base import Count
from search.backends.router import Router, Search
from search.db import dialect
from search.query.errors import TooSlow
from search.query.paging import SORTS, Cursor, check_sort, parse_cursor
from search.query.reader import Query
from search.values.record import Record

_BUDGET_SHARE_KEPT_FOR_ROWS = 0.1
_STREAM_PAGE_SIZE = 2000


@dataclass(frozen=True)
class Results:
    records: list[Record]
    count: int
    """Of all matches. Unless it is exact, there are at least this many."""
    count_is_exact: bool
    next_cursor: str | None
    previous_cursor: str | None


class _Page(NamedTuple):
    records: list[Record]
    cursors: list[Cursor]
    """One for each match. A match that has just been deleted has a cursor but no record."""
    has_more: bool
    counted: Count | None


def search(
    query: Query, *, sort: str = "", cursor: str = "", limit: int = 20, skip: int = 0
) -> Results:
    """Return one page of matches, or raise `QueryError`.

    `skip` reads all the rows that it skips, so prefer a cursor.
    """
    sort = check_sort(sort)
    start = parse_cursor(cursor, sort)
    records, cursors, has_more, count = _read_first_page(
        Router(query), sort, start, skip, limit, with_count=True
    )
    has_next, has_previous = has_more, start is not None
    if start and start.is_backward:
        records, cursors, has_next, has_previous = records[::-1], cursors[::-1], True, has_more
    seen = skip + len(cursors) + has_more if cursors or has_more else 0
    total, is_exact = count or (seen, not (start or has_more or skip))
    return Results(
        records,
        total,
        is_exact,
        str(cursors[-1]) if cursors and has_next else None,
        str(replace(cursors[0], is_backward=True)) if cursors and has_previous else None,
    )


def all_matches(query: Query, *, sort: str = "", limit: int | None = None) -> Iterator[Record]:
    """Yield every match, fetching a page at a time. The time budget applies to each page."""
    router, sort, start = Router(query), check_sort(sort), None
    dialect().reduce_memory_use()
    while limit != 0:
        size = min(limit or _STREAM_PAGE_SIZE, _STREAM_PAGE_SIZE)
        if start is None:
            page = _read_first_page(router, sort, None, 0, size, with_count=False)
        else:
            page = router.run(partial(_read_page, sort, start, 0, size, False))
        yield from page.records
        if not page.has_more:
            return
        start, limit = page.cursors[-1], limit and limit - len(page.records)


def explain(query: Query, *, sort: str = "") -> list[str]:
    """Return lines that say how a query was understood, and how it would be answered."""
    sort = check_sort(sort)

    def describe(search: Search) -> list[str]:
        suppressed = [] if search.hidden.is_empty else ["Suppressed files are left out."]
        plan = search.backend.explain(search.condition, sort)
        return [*suppressed, f"Backend: the {search.backend.name}", *plan]

    understood = filter(None, [f"Query: {query.in_words()}", query.note(), f"Sort: {SORTS[sort]}"])
    return [*understood, *Router(query).run(describe)]


def _read_first_page(
    router: Router, sort: str, start: Cursor | None, skip: int, limit: int, *, with_count: bool
) -> _Page:
    """Read a page, keeping some time back: its rows are worth showing even without a count."""
    read = partial(_read_page, sort, start, skip, limit)
    try:
        return router.run(partial(read, with_count), share=1 - _BUDGET_SHARE_KEPT_FOR_ROWS)
    except TooSlow:
        return router.run(partial(read, False), share=_BUDGET_SHARE_KEPT_FOR_ROWS)


def _read_page(
    sort: str, start: Cursor | None, skip: int, limit: int, with_count: bool, search: Search
) -> _Page:
    hits, count = search.backend.find(search.condition, sort, start, skip + limit + 1, with_count)
    cursors = hits[skip : skip + limit]
    loaded = search.load([cursor.row_id for cursor in cursors])
    records = [loaded[cursor.row_id] for cursor in cursors if cursor.row_id in loaded]
    return _Page(records, cursors, len(hits) > skip + limit, count)
