"""The search function, which every page, API and command calls."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet

from search.database import engine
from search.database.common import OutOfTime
from search.models import Observation
from search.query.attribution import attributed_records
from search.query.errors import TooSlow
from search.query.paging import Cursor, check_sort, parse_cursor, stretches
from search.query.reader import Query
from search.query.sql import to_q
from search.values.record import Record

MAX_COUNT = 10_000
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
    with_count: bool = True,
) -> Results:
    """One page of matches, or a `QueryError`. Skipping reads the rows skipped: prefer a cursor."""
    sort = check_sort(sort)
    start = parse_cursor(cursor, sort)
    is_backward = start is not None and start.is_backward
    with time_budget() as deadline:
        matches = Observation.objects.filter(to_q(query.condition))
        ids = _ids_in_order(matches, sort, start, skip + limit + 1)
        page_ids = ids[skip : skip + limit]
        found = Observation.objects.complete().in_bulk(page_ids)
        rows = [found[row_id] for row_id in page_ids if row_id in found][
            :: -1 if is_backward else 1
        ]
        records = attributed_records(rows)

    has_more = len(ids) > skip + limit
    has_next, has_previous = (True, has_more) if is_backward else (has_more, start is not None)
    count, is_exact = len(ids), start is None and not has_more
    if with_count and not is_exact:
        # The rows are worth showing even when there is no time left to count the rest.
        with suppress(OutOfTime), engine().deadline(deadline):
            count = matches[: MAX_COUNT + 1].count()
            count, is_exact = min(count, MAX_COUNT), count <= MAX_COUNT
    return Results(
        records,
        count,
        is_exact,
        str(Cursor.at(rows[-1], sort)) if rows and has_next else None,
        str(Cursor.at(rows[0], sort, is_backward=True)) if rows and has_previous else None,
    )


def all_matches(query: Query, *, sort: str = "", limit: int | None = None) -> Iterator[Record]:
    """Every match, fetched a page at a time. The time budget applies to each page."""
    cursor: str | None = ""
    while cursor is not None and limit != 0:
        size = min(limit or _STREAM_PAGE_SIZE, _STREAM_PAGE_SIZE)
        page = search(query, sort=sort, cursor=cursor, limit=size, with_count=False)
        yield from page.records
        cursor, limit = page.next_cursor, limit and limit - len(page.records)


@contextmanager
def time_budget() -> Iterator[float]:
    """Stop the queries inside with `TooSlow` when the budget is spent. Yields the deadline."""
    deadline = time.monotonic() + settings.QUERY_SECONDS
    try:
        with engine().deadline(deadline):
            yield deadline
    except OutOfTime:
        raise TooSlow(settings.QUERY_SECONDS) from None


def _ids_in_order(
    matches: QuerySet[Observation], sort: str, start: Cursor | None, wanted: int
) -> list[int]:
    ids: list[int] = []
    for stretch, ordering in stretches(sort, start):
        in_order = matches.filter(stretch).order_by(*ordering).values_list("id", flat=True)
        ids += in_order[: wanted - len(ids)]
        if len(ids) == wanted:
            break
    return ids
