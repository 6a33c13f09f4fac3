"""The embedded engine. `search.database.Engine` says what each function promises."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any

import re2
from django.db import OperationalError, connection

from search.database.common import OutOfTime, Row, column_list, keyed_join

_ROWS_PER_STATEMENT = 500
_STEPS_BETWEEN_CLOCK_CHECKS = 2000


def prepare(database: sqlite3.Connection) -> None:
    database.executescript(
        """
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        PRAGMA cache_size = -65536;
        PRAGMA analysis_limit = 1000;
        """
    )
    database.create_function("re2_fullmatch", 2, _fullmatch, deterministic=True)


def _fullmatch(text: str | None, pattern: str) -> bool:
    # Python's own `re` can backtrack for hours, and SQLite could not interrupt it.
    return text is not None and _matcher(pattern)(text.encode()) is not None


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> Callable[[bytes], Any]:
    matcher: Callable[[bytes], Any] = re2.compile(f"(?s){pattern}".encode()).fullmatch
    return matcher


def lock_for_writing() -> None:
    """Transactions begin IMMEDIATE, so this one has the lock already."""


def insert(table: str, columns: Sequence[str], rows: Sequence[Row]) -> Sequence[int]:
    with connection.cursor() as cursor:
        # FTS5 writes a segment for each statement that reaches it, so statements are large.
        for values, parameters in _values(rows):
            cursor.execute(f'INSERT INTO "{table}" ({column_list(columns)}) {values}', parameters)
        last_id = cursor.lastrowid or 0
    return range(last_id - len(rows) + 1, last_id + 1)


def select(
    table: str, columns: Sequence[str], key_columns: Sequence[str], keys: Sequence[Row]
) -> list[Row]:
    join = keyed_join(table, columns, key_columns)
    found: list[Row] = []
    with connection.cursor() as cursor:
        for values, parameters in _values(keys):
            wanted = f"WITH wanted ({column_list(key_columns)}) AS ({values})"
            found += cursor.execute(f"{wanted} {join}", parameters).fetchall()
    return found


def _values(rows: Sequence[Row]) -> Iterator[tuple[str, list[Any]]]:
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        chunk = rows[start : start + _ROWS_PER_STATEMENT]
        row = f"({', '.join(['%s'] * len(chunk[0]))})"
        yield f"VALUES {', '.join([row] * len(chunk))}", list(chain.from_iterable(chunk))


@contextmanager
def deadline(monotonic_seconds: float) -> Iterator[None]:
    def is_late() -> bool:
        return time.monotonic() > monotonic_seconds

    def check_first(execute: Callable[..., Any], *arguments: Any) -> Any:
        if is_late():
            raise OutOfTime
        return execute(*arguments)

    connection.ensure_connection()
    connection.connection.set_progress_handler(is_late, _STEPS_BETWEEN_CLOCK_CHECKS)
    try:
        with connection.execute_wrapper(check_first):
            yield
    except OperationalError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise OutOfTime from error
        raise
    finally:
        connection.connection.set_progress_handler(None, 0)


def refresh_statistics() -> None:
    with connection.cursor() as cursor:
        # Only this table: statistics on FTS5's own tables, taken while small, slow its writes.
        cursor.execute("ANALYZE search_observation")


def trigram_query(literals: Sequence[str]) -> str:
    """An FTS5 query for rows that may hold all the literals. Empty when they are all too short."""
    trigrams = dict.fromkeys(text[i : i + 3] for text in literals for i in range(len(text) - 2))
    return " AND ".join('"{}"'.format(trigram.replace('"', '""')) for trigram in trigrams)
