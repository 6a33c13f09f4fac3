"""The SQLite implementation of `search.db.Dialect`, which documents each function."""

import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any

import orjson
import re2
from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.lookups import In
from django.db.models.sql.compiler import SQLCompiler

from search.db.common import (
    DeadlineExceeded,
    Row,
    column_list,
    key_join_condition,
    order_and_limit,
    parse_ids,
)
from search.db.statements import Sql, sql

_ROWS_PER_STATEMENT = (1000, 100, 10, 1)
_MAX_LISTED_PARAMETERS = 5000
_CACHE_KILOBYTES = 64 * 1024
_IMPORT_CACHE_KILOBYTES = 96 * 1024
_SORT_KILOBYTES = 16 * 1024
_SECONDS_BETWEEN_PAUSES = 3
# A writer that is kept waiting tries again ten times a second.
_PAUSE_SECONDS = 0.11
_WAIT_FOR_READERS_MILLISECONDS = 2000
# Each check waits for the interpreter's lock, which other requests may hold.
_STEPS_BETWEEN_CLOCK_CHECKS = 50_000
_ATOM = re.compile(r"(\[(?:\\.|[^]])+\]|\\.|.)([*+?]|\{([0-9]+)[0-9,]*\})?", re.DOTALL)


def prepare(database: sqlite3.Connection) -> None:
    database.executescript(
        f"""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        PRAGMA cache_size = -{_CACHE_KILOBYTES};
        PRAGMA journal_size_limit = {_CACHE_KILOBYTES * 1024};
        PRAGMA mmap_size = {2**40};
        PRAGMA analysis_limit = 1000;
        """
    )
    database.create_function("re2_fullmatch", 2, _fullmatch, deterministic=True)
    # SQLite has its own only from version 3.41.
    database.create_function("from_hex", 1, bytes.fromhex, deterministic=True)


def _compile_in(lookup: In, compiler: SQLCompiler, database: BaseDatabaseWrapper) -> Any:
    """Compile Django's `__in`, passing a long list as one JSON parameter.

    By default, SQLite allows a statement only 32,766 parameters.
    """
    if not lookup.rhs_is_direct_value() or len(lookup.rhs) <= _MAX_LISTED_PARAMETERS:
        return lookup.as_sql(compiler, database)
    column, parameters = lookup.process_lhs(compiler, database)
    _, values = lookup.process_rhs(compiler, database)
    value = "from_hex(value)" if isinstance(values[0], memoryview) else "value"
    listed = orjson.dumps(values, default=memoryview.hex).decode()
    return f"{column} IN (SELECT {value} FROM json_each(%s))", [*parameters, listed]


# Django calls a lookup's `as_<vendor>` method in place of `as_sql`, if it has one.
In.as_sqlite = _compile_in  # type: ignore[attr-defined]


def _fullmatch(text: bytes | None, pattern: str) -> bool:
    # Python's own `re` can backtrack for hours, and SQLite could not interrupt it.
    return _matcher(pattern)(text or b"") is not None


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> Callable[[bytes], Any]:
    # A set of one pattern is three times as fast as `fullmatch`, which builds a match object.
    patterns = re2.Set.FullMatchSet()
    patterns.Add(f"(?s){pattern}".encode())
    patterns.Compile()
    matcher: Callable[[bytes], Any] = patterns.Match
    return matcher


def lock_for_writing() -> None:
    """Transactions begin IMMEDIATE, so the lock is already held."""
    reduce_memory_use()


@contextmanager
def unless_locked() -> Iterator[None]:
    try:
        with _setting("busy_timeout", 0):
            yield
    except OperationalError as error:
        if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            raise


def reduce_memory_use() -> None:
    # A mapped file makes searches a fifth faster, but each page read counts as memory used.
    connection.ensure_connection()
    connection.connection.execute("PRAGMA mmap_size = 0").close()


def insert(table: str, columns: Sequence[str], rows: Sequence[Row]) -> Sequence[int]:
    # Binding a value takes longer than storing it, and most columns have one value for all rows.
    by_column = dict(zip(columns, zip(*rows, strict=True), strict=bool(rows)))
    shared = {c: v[0] for c, v in list(by_column.items())[1:] if v.count(v[0]) == len(rows)}
    varying = {column: values for column, values in by_column.items() if column not in shared}
    # OR FAIL spares SQLite a journal for undoing one statement: the whole batch is undone anyway.
    into = f'INSERT OR FAIL INTO "{table}" ({column_list([*shared, *varying])})'
    with _driver_cursor() as cursor:
        # FTS5 writes a segment for each statement that reaches it, so statements are large.
        for values, parameters in _values(list(zip(*varying.values(), strict=True)), len(shared)):
            statement = f"{into} SELECT {'?, ' * len(shared)}* FROM ({values})"
            cursor.execute(statement, [*shared.values(), *parameters])
        last_id = cursor.lastrowid or 0
    return range(last_id - len(rows) + 1, last_id + 1)


def load(table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    insert(table, columns, rows)


@contextmanager
def snapshot() -> Iterator[None]:
    reduce_memory_use()
    # Django's own transaction would take the write lock.
    with _driver_cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()


def select(
    table: str, columns: Sequence[str], key_columns: Sequence[str], keys: Sequence[Row]
) -> list[Row]:
    # SQLite takes CROSS JOIN as an order to start from the keys.
    join = (
        f'SELECT {column_list(columns, "t.")} FROM wanted CROSS JOIN "{table}" t '
        f"WHERE {key_join_condition(key_columns)}"
    )
    found: list[Row] = []
    with _driver_cursor() as cursor:
        for values, parameters in _values(keys):
            wanted = f"WITH wanted ({column_list(key_columns)}) AS ({values})"
            found += cursor.execute(f"{wanted} {join}", parameters).fetchall()
    return found


@contextmanager
def _driver_cursor() -> Iterator[sqlite3.Cursor]:
    """Open a cursor of the driver. Django's spends a tenth of an import rewriting placeholders."""
    connection.ensure_connection()
    with closing(connection.connection.cursor()) as cursor, connection.wrap_database_errors:
        yield cursor


def _values(rows: Sequence[Row], other_parameters: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """Split rows into VALUES clauses, of only a few sizes so that their statements are cached."""
    start = 0
    max_parameters = connection.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)
    while start < len(rows):
        most = min(len(rows) - start, (max_parameters - other_parameters) // len(rows[0]))
        count = next(size for size in _ROWS_PER_STATEMENT if size <= most)
        row = f"({','.join('?' * len(rows[0]))})"
        parameters = list(chain.from_iterable(rows[start : start + count]))
        yield f"VALUES {','.join([row] * count)}", parameters
        start += count


@contextmanager
def bulk_write_mode() -> Iterator[Callable[[], None]]:
    paused_at = time.monotonic()

    def pause() -> None:
        """Let other writers have a turn, and checkpoint the write-ahead log meanwhile."""
        nonlocal paused_at
        began = time.monotonic()
        if began - paused_at > _SECONDS_BETWEEN_PAUSES:
            _pragma("wal_checkpoint(PASSIVE)")
            time.sleep(max(0, began + _PAUSE_SECONDS - time.monotonic()))
            # With searches that overlap, the log would otherwise never stop growing.
            with _setting("busy_timeout", _WAIT_FOR_READERS_MILLISECONDS):
                _pragma("wal_checkpoint(RESTART)")
            paused_at = time.monotonic()

    if connection.in_atomic_block:
        yield lambda: None
        return
    with (
        _setting("cache_size", -_IMPORT_CACHE_KILOBYTES),
        _setting("wal_autocheckpoint", 0),
        _setting("journal_size_limit", -1),
    ):
        yield pause
    _pragma("wal_checkpoint(PASSIVE)")


@contextmanager
def _setting(name: str, value: int) -> Iterator[None]:
    [(before,)] = _pragma(name)
    _pragma(f"{name} = {value}")
    try:
        yield
    finally:
        _pragma(f"{name} = {before}")


def _pragma(text: str) -> list[Row]:
    with connection.cursor() as cursor:
        rows: list[Row] = cursor.execute(f"PRAGMA {text}").fetchall()
    return rows


@contextmanager
def deadline(monotonic_seconds: float, *, force_plan: bool = False) -> Iterator[None]:
    def is_late() -> bool:
        return time.monotonic() > monotonic_seconds

    def check_first(execute: Callable[..., Any], *arguments: Any) -> Any:
        if is_late():
            raise DeadlineExceeded
        return execute(*arguments)

    connection.ensure_connection()
    connection.connection.set_progress_handler(is_late, _STEPS_BETWEEN_CLOCK_CHECKS)
    try:
        with connection.execute_wrapper(check_first):
            yield
    except OperationalError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise DeadlineExceeded from error
        raise
    finally:
        connection.connection.set_progress_handler(None, 0)


def has_index(name: str) -> bool:
    # Reading a table makes the connection notice another's change to the schema.
    return bool(
        sql("SELECT 1 FROM pragma_index_info({}) CROSS JOIN sqlite_master LIMIT 1", name).fetch()
    )


def drop_indexes(names: Sequence[str]) -> None:
    with connection.cursor() as cursor:
        for name in names:
            cursor.execute(f'DROP INDEX "{name}"')


def build_index(statement: str) -> None:
    # Each thread that sorts takes as much memory as the cache may.
    with (
        _setting("threads", 2),
        _setting("cache_size", -_SORT_KILOBYTES),
        connection.cursor() as cursor,
    ):
        cursor.execute(statement)


def refresh_statistics() -> None:
    with connection.cursor() as cursor:
        # Only this table: statistics on FTS5's own tables, taken while small, slow its writes.
        cursor.execute("ANALYZE search_observation")


def id_in(column: Sql, ids: list[int]) -> Sql:
    return (
        sql("{} = {}", column, *ids) if len(ids) == 1 else sql("{} IN ({})", column, id_rows(ids))
    )


indexed_id_in = id_in


def id_rows(ids: list[int]) -> Sql:
    return sql("SELECT value AS id FROM json_each({})", orjson.dumps(ids).decode())


def read_ids(rows: Sql, cap: int) -> list[int] | None:
    [row] = sql("SELECT count(*), group_concat(id) FROM ({} LIMIT {})", rows, cap + 1).fetch()
    return parse_ids(row[0], row[1], cap)


def fetch_prepared(statement: Sql) -> list[Row]:
    """The driver already caches compiled statements."""
    return statement.fetch()


def full_match(column: Sql, expression: str) -> Sql:
    exact = sql("re2_fullmatch(CAST({} AS BLOB), {})", column, expression)
    return sql("({} GLOB {} AND {})", column, _glob(expression), exact)


def _glob(expression: str) -> str:
    """Return a GLOB pattern that every match fits, to rule out most rows without calling Python."""
    pattern = ""
    for atom, repeat, least in _ATOM.findall(expression):
        if atom in "(|)":
            return "*"
        if atom != "." and not re.fullmatch(r"\[\^?(?:\w(?:-\w)?)+\]|\w", atom):
            atom = atom[1] if re.fullmatch(r"\\[^][*?]", atom) else "."
        times = int(least or repeat in ("", "+"))
        pattern += ("?" if atom == "." else atom) * times + ("*" if repeat else "")
    return pattern


def matching_ids(table: str, test: Sql, patterns: list[list[tuple[str, ...]]]) -> Sql:
    if not patterns:
        return sql(f"SELECT t.id FROM {table} t WHERE {{}}", test)
    index = f"{table}_trigrams"
    return sql(
        f"SELECT t.id FROM {index} CROSS JOIN {table} t "
        f"WHERE {index} MATCH {{}} AND t.id = {index}.rowid AND {{}}",
        " OR ".join(f"({_trigram_query(group)})" for group in patterns),
        test,
    )


def _trigram_query(patterns: list[tuple[str, ...]]) -> str:
    # The index has each text between two slashes.
    literals = (text for parts in patterns for text in f"/{chr(0).join(parts)}/".split("\0"))
    # Trigrams that do not overlap rule out nearly as much as all of them, in fewer lookups.
    trigrams = dict.fromkeys(
        text[min(start, len(text) - 3) :][:3]
        for text in literals
        for start in range(0, len(text) if text[2:] else 0, 3 if text[9:] else 1)
    )
    return " AND ".join('"{}"'.format(trigram.replace('"', '""')) for trigram in trigrams)


def through_index(
    columns: Sql,
    index: tuple[str, list[str]] | None,
    keys: Sql | None,
    where: Sql,
    order: str,
    limit: int | None,
) -> Sql:
    table = "search_observation o " + (f"INDEXED BY {index[0]}" if index else "NOT INDEXED")
    source = sql(f"({{}}) k CROSS JOIN {table}", keys) if keys else Sql(table)
    return sql(
        f"SELECT {{}} FROM {{}} WHERE {{}}{order_and_limit(order, limit)}", columns, source, where
    )
