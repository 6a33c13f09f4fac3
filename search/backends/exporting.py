"""Format a long export in several processes, which is faster wherever there are cores to spare."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from itertools import chain, islice

from django.db import connection

from search.backends.loading import load_records
from search.backends.searches import all_ids
from search.db import dialect
from search.db.processes import process_pool
from search.db.statements import Sql
from search.output import FORMATS
from search.query.reader import Query

# Starting the processes takes about as long as formatting this many pages.
PAGES_BEFORE_PROCESSES = 15
_MAX_PROCESSES = 4


def export_text(query: Query, file_format: str, *, sort: str, limit: int | None) -> Iterator[str]:
    """Yield the text of every match, in order, a page at a time."""
    pages = all_ids(query, sort=sort, limit=limit)
    first = next(pages)
    yield from FORMATS[file_format]([])
    yield _format_page(file_format, *first)
    processes = min(os.cpu_count() or 1, _MAX_PROCESSES)
    # Another process would not see what an open transaction has written.
    works_alone = processes == 1 or connection.in_atomic_block
    for page in islice(pages, None if works_alone else PAGES_BEFORE_PROCESSES - 1):
        yield _format_page(file_format, *page)
    if (page_after := next(pages, None)) is None:
        return
    pending: deque[Future[str]] = deque()
    with process_pool(processes) as pool:
        starting = [pool.submit(int) for _ in range(processes)]
        for page in chain([page_after], pages):
            if not starting[0].done():
                yield _format_page(file_format, *page)
                continue
            pending.append(pool.submit(_format_page, file_format, *page))
            if len(pending) > 2 * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _format_page(file_format: str, ids: list[int], is_visible: Sql) -> str:
    dialect().reduce_memory_use()
    loaded = load_records(ids, is_visible)
    lines = FORMATS[file_format](loaded[row_id] for row_id in ids if row_id in loaded)
    headings = sum(1 for _ in FORMATS[file_format]([]))
    return "".join(islice(lines, headings, None))
