"""Run a search. Every page, API route and command calls these functions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from search.backends.base import Count
from search.backends.loading import load_records
from search.backends.router import Router, Search
from search.db import dialect
from search.db.statements import Sql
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
    cursors: list[Cursor]
    has_more: bool
    counted: Count | None
    records: list[Record]
    """If they were asked for. A match that has just been deleted has a cursor but no record."""
    is_visible: Sql


def search(
    query: Query,
    *,
    sort: str = "",
    cursor: str = "",
    limit: int = 20,
    skip: int = 0,
    router: Router | None = None,
) -> Results:
    """Return one page of matches, or raise `QueryError`.

    `skip` reads all the rows that it skips, so prefer a cursor. Pass a `router` for the query to
    share its work with the facets.
    """
    sort = check_sort(sort)
    start = parse_cursor(cursor, sort)
    cursors, has_more, count, records, _ = _read_first_page(
        router or Router(query), sort, start, skip, limit, is_shown=True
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
        str(cursors[0]._replace(is_backward=True)) if cursors and has_previous else None,
    )


def all_matches(query: Query, *, sort: str = "", limit: int | None = None) -> Iterator[Record]:
    """Yield every match, fetching a page at a time. The time budget applies to each page."""
    for ids, is_visible in all_ids(query, sort=sort, limit=limit):
        loaded = load_records(ids, is_visible)
        yield from (loaded[row_id] for row_id in ids if row_id in loaded)


def all_ids(query: Query, *, sort: str, limit: int | None) -> Iterator[tuple[list[int], Sql]]:
    """Yield one or more pages of the ids of every match, each with the test to load it by."""
    router, sort, start = Router(query), check_sort(sort), None
    dialect().reduce_memory_use()
    while True:
        size = _STREAM_PAGE_SIZE if limit is None else min(limit, _STREAM_PAGE_SIZE)
        if start is None:
            page = _read_first_page(router, sort, None, 0, size, is_shown=False)
        else:
            page = router.run(partial(_read_page, sort, start, 0, size, False, False))
        yield [cursor.row_id for cursor in page.cursors], page.is_visible
        limit = limit and limit - len(page.cursors)
        if not page.has_more or limit == 0:
            return
        start = page.cursors[-1]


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
    router: Router, sort: str, start: Cursor | None, skip: int, limit: int, *, is_shown: bool
) -> _Page:
    """Read a page, keeping some time back: its rows are worth showing even without a count.

    Only a page that `is_shown` is counted and has its records loaded.
    """
    read = partial(_read_page, sort, start, skip, limit, is_shown)
    try:
        return router.run(partial(read, is_shown), share=1 - _BUDGET_SHARE_KEPT_FOR_ROWS)
    except TooSlow:
        return router.run(partial(read, False), share=_BUDGET_SHARE_KEPT_FOR_ROWS)


def _read_page(
    sort: str,
    start: Cursor | None,
    skip: int,
    limit: int,
    with_records: bool,
    with_count: bool,
    search: Search,
) -> _Page:
    hits, count = search.backend.find(search.condition, sort, start, skip + limit + 1, with_count)
    cursors, is_visible = hits[skip : skip + limit], search.is_visible
    ids = [cursor.row_id for cursor in cursors] if with_records else []
    loaded = load_records(ids, is_visible)
    records = [loaded[row_id] for row_id in ids if row_id in loaded]
    return _Page(cursors, len(hits) > skip + limit, count, records, is_visible)
