"""The PostgreSQL implementation of `search.db.Dialect`, which documents each function."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import orjson
from django.db import OperationalError, connection, transaction
from psycopg import Connection, Cursor

from search.db.common import (
    DeadlineExceeded,
    Row,
    column_list,
    key_join_condition,
    order_and_limit,
    parse_ids,
)
from search.db.prepared import as_prepared
from search.db.statements import Sql, sql

_WRITE_LOCK = int.from_bytes(b"filesrch")
_ARRAY_TYPES = {int: "bigint[]", bytes: "bytea[]", str: "text[]"}
_QUERY_CANCELED = "57014"
_DEADLINE_SLACK_SECONDS = 0.05
_FORCED_PLAN_SETTINGS = {
    "enable_sort": "off",
    "enable_incremental_sort": "off",
    # Starting a second process takes longer than most searches.
    "max_parallel_workers_per_gather": "0",
    # Joins are written in the order to take, so the planner need not compare orders.
    "join_collapse_limit": "1",
    "enable_mergejoin": "off",
    "random_page_cost": "1.1",
    # At its usual value, a scan of every name looks cheaper than the trigram index.
    "cpu_tuple_cost": "0.1",
    # A list of keys that does not fit is searched from its start for every row.
    "work_mem": "256MB",
    "plan_cache_mode": "force_generic_plan",
}
_FORCE_PLAN = ContextVar("force_plan", default=False)


def prepare(database: Connection[Any]) -> None:
    # Compiling a query to machine code cannot be interrupted, and never pays here.
    database.execute("SET jit = off")


def lock_for_writing() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_WRITE_LOCK])


@contextmanager
def unless_locked() -> Iterator[None]:
    """Only those who call `lock_for_writing` wait for each other."""
    yield


def reduce_memory_use() -> None:
    """Nothing to do: the data is cached by the server, not by this process."""


def insert(table: str, columns: Sequence[str], rows: Sequence[Row]) -> Sequence[int]:
    if not rows:
        return []
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
        cursor.execute(
            "SELECT nextval(%s) FROM generate_series(1, %s)", [cursor.fetchone()[0], len(rows)]
        )
        ids = [row_id for (row_id,) in cursor.fetchall()]
    load(table, ["id", *columns], [(i, *row) for i, row in zip(ids, rows, strict=True)])
    return ids


def load(table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    if rows:
        with (
            connection.cursor() as cursor,
            connection.wrap_database_errors,
            cursor.copy(f'COPY "{table}" ({column_list(columns)}) FROM STDIN') as copy,
        ):
            for row in rows:
                copy.write_row(row)


@contextmanager
def snapshot() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def select(
    table: str, columns: Sequence[str], key_columns: Sequence[str], keys: Sequence[Row]
) -> list[Row]:
    if not keys:
        return []
    arrays = ", ".join(f"%b::{_ARRAY_TYPES[type(value)]}" for value in keys[0])
    rows = f'SELECT {column_list(columns, "t.")} FROM "{table}" t WHERE'
    # Both forms keep the planner from reading the whole table for a long list of keys.
    if len(key_columns) == 1:
        statement = f"{rows} {column_list(key_columns)} = ANY(ARRAY(SELECT unnest({arrays})))"
    else:
        statement = (
            f"SELECT found.* FROM unnest({arrays}) wanted ({column_list(key_columns)}), "
            f"LATERAL ({rows} {key_join_condition(key_columns)} OFFSET 0) found"
        )
    connection.ensure_connection()
    # Django's own cursor would spell out each key as text.
    with Cursor(connection.connection) as cursor, connection.wrap_database_errors:
        cursor.execute(statement, [list(values) for values in zip(*keys, strict=True)], binary=True)
        return cursor.fetchall()


@contextmanager
def bulk_write_mode() -> Iterator[Callable[[], None]]:
    """Nothing to do: writers get the lock in turn, and the server makes its own checkpoints."""
    yield lambda: None


@contextmanager
def deadline(monotonic_seconds: float, *, force_plan: bool = False) -> Iterator[None]:
    settings, set_at = dict(_FORCED_PLAN_SETTINGS if force_plan else {}), -math.inf

    def with_time_left(execute: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal settings, set_at
        now = time.monotonic()
        if now >= monotonic_seconds:
            raise DeadlineExceeded
        if now - set_at > _DEADLINE_SLACK_SECONDS:
            milliseconds = min(math.ceil((monotonic_seconds - now) * 1000), 2**31 - 1)
            settings["statement_timeout"] = str(milliseconds)
            with connection.wrap_database_errors:
                connection.connection.execute(
                    "".join(f"SET LOCAL {name} = '{value}';" for name, value in settings.items())
                )
            settings, set_at = {}, now
        return execute(*arguments)

    token = _FORCE_PLAN.set(force_plan)
    try:
        with transaction.atomic():
            with connection.execute_wrapper(with_time_left):
                yield
            # Nothing was written, and rolling back undoes SET LOCAL even inside a caller's block.
            transaction.set_rollback(True)
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) == _QUERY_CANCELED:
            raise DeadlineExceeded from error
        raise
    finally:
        _FORCE_PLAN.reset(token)


def has_index(name: str) -> bool:
    return bool(fetch_prepared(sql("SELECT to_regclass({}::text) IS NOT NULL", name))[0][0])


def drop_indexes(names: Sequence[str]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL lock_timeout = '1s'; DROP INDEX {column_list(names)}")


def build_index(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL maintenance_work_mem = '256MB'; {statement}")


def refresh_statistics() -> None:
    # A vacuum lets searches answer from an index alone, and merges the pending trigrams.
    command = "ANALYZE" if connection.in_atomic_block else "VACUUM (ANALYZE, SKIP_LOCKED)"
    with connection.cursor() as cursor:
        cursor.execute(
            f"{command} search_observation, search_host, search_file, search_name, search_directory"
        )


def id_in(column: Sql, ids: list[int]) -> Sql:
    return (
        sql("{} = {}", column, *ids) if len(ids) == 1 else sql("{} IN ({})", column, id_rows(ids))
    )


def indexed_id_in(column: Sql, ids: list[int]) -> Sql:
    # The subquery hides the list from the planner, which would make an estimate for each id.
    return sql("{} = ANY((SELECT {}::bigint[])::bigint[])", column, _array(ids))


def id_rows(ids: list[int]) -> Sql:
    return sql("SELECT unnest({}::bigint[]) AS id", _array(ids))


def _array(ids: list[int]) -> str:
    return f"{{{orjson.dumps(ids).decode()[1:-1]}}}"


def read_ids(rows: Sql, cap: int) -> list[int] | None:
    listed = f"CASE WHEN count(*) <= {cap:d} THEN array_to_string(array_agg(id), ',') END"
    [row] = fetch_prepared(sql(f"SELECT count(*), {listed} FROM ({{}} LIMIT {cap + 1:d}) r", rows))
    return parse_ids(row[0], row[1], cap)


def fetch_prepared(statement: Sql) -> list[Row]:
    return as_prepared(statement, force_plan=_FORCE_PLAN.get()).fetch()


def full_match(column: Sql, expression: str) -> Sql:
    return sql("{} ~ {}", column, f"^(?:{expression})$")


def matching_ids(table: str, test: Sql, patterns: list[list[tuple[str, ...]]]) -> Sql:
    """PostgreSQL uses its trigram index without being told."""
    return sql(f"SELECT t.id FROM {table} t WHERE {{}}", test)


def through_index(
    columns: Sql,
    index: tuple[str, list[str]] | None,
    keys: Sql | None,
    where: Sql,
    order: str,
    limit: int | None,
) -> Sql:
    """PostgreSQL has no index hints. With sorting off, ordering by its columns selects an index."""
    rows = sql("SELECT {} FROM search_observation o WHERE {}", columns, where)
    inner = order_and_limit(
        order or ", ".join(f"o.{name}" for name in (index[1] if index else ())), limit
    )
    if not keys:
        # Like ORDER BY, OFFSET stops the planner from merging this query into an outer one.
        return sql(f"{{}}{inner or ' OFFSET 0'}", rows)
    each = sql(f"{{}}{inner}", rows)
    return sql(
        f"SELECT o.* FROM ({{}}) k, LATERAL ({{}}) o{order_and_limit(order, limit)}", keys, each
    )
