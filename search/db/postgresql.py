"""The team engine. `search.db.Dialect` says what each function promises."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import orjson
from django.db import OperationalError, connection, transaction
from psycopg import Connection, Cursor

from search.db.common import OutOfTime, Row, column_list, ending, parse_ids, same_keys
from search.db.prepared import as_prepared
from search.db.statements import Sql, sql

_WRITE_LOCK = int.from_bytes(b"filesrch")
_ARRAY_TYPES = {int: "bigint[]", bytes: "bytea[]", str: "text[]"}
_QUERY_CANCELED = "57014"
_DEADLINE_SLACK_SECONDS = 0.05
_PLANNED_SETTINGS = {
    "enable_sort": "off",
    "enable_incremental_sort": "off",
    # Starting a second process takes longer than most searches.
    "max_parallel_workers_per_gather": "0",
    # Joins are written in the order to take, so that none need be weighed.
    "join_collapse_limit": "1",
    "enable_mergejoin": "off",
    "random_page_cost": "1.1",
    # At its usual value, a scan of every name looks cheaper than the trigram index.
    "cpu_tuple_cost": "0.1",
    # A list of keys that does not fit is searched from its start for every row.
    "work_mem": "256MB",
    "plan_cache_mode": "force_generic_plan",
}
_IS_PLANNED = ContextVar("is_planned", default=False)


def prepare(database: Connection[Any]) -> None:
    # Compiling a query to machine code cannot be interrupted, and never pays here.
    database.execute("SET jit = off")


def lock_for_writing() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_WRITE_LOCK])


def spare_memory() -> None:
    """The server holds the data."""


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
            f"LATERAL ({rows} {same_keys(key_columns)} OFFSET 0) found"
        )
    connection.ensure_connection()
    # Django's own cursor would spell out each key as text.
    with Cursor(connection.connection) as cursor, connection.wrap_database_errors:
        cursor.execute(statement, [list(values) for values in zip(*keys, strict=True)], binary=True)
        return cursor.fetchall()


@contextmanager
def importing() -> Iterator[Callable[[], None]]:
    """Writers queue for the lock in order, and the server tends its own log."""
    yield lambda: None


@contextmanager
def deadline(monotonic_seconds: float, *, is_planned: bool = False) -> Iterator[None]:
    settings, set_at = dict(_PLANNED_SETTINGS if is_planned else {}), -math.inf

    def with_time_left(execute: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal settings, set_at
        now = time.monotonic()
        if now >= monotonic_seconds:
            raise OutOfTime
        if now - set_at > _DEADLINE_SLACK_SECONDS:
            milliseconds = min(math.ceil((monotonic_seconds - now) * 1000), 2**31 - 1)
            settings["statement_timeout"] = str(milliseconds)
            with connection.wrap_database_errors:
                connection.connection.execute(
                    "".join(f"SET LOCAL {name} = '{value}';" for name, value in settings.items())
                )
            settings, set_at = {}, now
        return execute(*arguments)

    token = _IS_PLANNED.set(is_planned)
    try:
        with transaction.atomic():
            with connection.execute_wrapper(with_time_left):
                yield
            # Nothing was written, and rolling back undoes SET LOCAL even inside a caller's block.
            transaction.set_rollback(True)
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) == _QUERY_CANCELED:
            raise OutOfTime from error
        raise
    finally:
        _IS_PLANNED.reset(token)


def refresh_statistics() -> None:
    # A vacuum lets searches answer from an index alone, and files the trigrams that are pending.
    command = "ANALYZE" if connection.in_atomic_block else "VACUUM (ANALYZE, SKIP_LOCKED)"
    with connection.cursor() as cursor:
        cursor.execute(
            f"{command} search_observation, search_host, search_file, search_name, search_directory"
        )


def among(column: Sql, ids: list[int]) -> Sql:
    return (
        sql("{} = {}", column, *ids) if len(ids) == 1 else sql("{} IN ({})", column, id_rows(ids))
    )


def found_by(column: Sql, ids: list[int]) -> Sql:
    # The planner would weigh each id of a list that it could see.
    return sql("{} = ANY((SELECT {}::bigint[])::bigint[])", column, _array(ids))


def id_rows(ids: list[int]) -> Sql:
    return sql("SELECT unnest({}::bigint[]) AS id", _array(ids))


def _array(ids: list[int]) -> str:
    return f"{{{orjson.dumps(ids).decode()[1:-1]}}}"


def read_ids(rows: Sql, cap: int) -> list[int] | None:
    listed = f"CASE WHEN count(*) <= {cap:d} THEN array_to_string(array_agg(id), ',') END"
    [row] = fetch_often(sql(f"SELECT count(*), {listed} FROM ({{}} LIMIT {cap + 1:d}) r", rows))
    return parse_ids(row[0], row[1], cap)


def fetch_often(statement: Sql) -> list[Row]:
    return as_prepared(statement, is_planned=_IS_PLANNED.get()).fetch()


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
    """With sorting turned off, asking for an index's own order is how to ask for the index."""
    rows = sql("SELECT {} FROM search_observation o WHERE {}", columns, where)
    inner = ending(order or ", ".join(f"o.{name}" for name in (index[1] if index else ())), limit)
    if not keys:
        # Like an order, an offset keeps a query around this one from having a say in its plan.
        return sql(f"{{}}{inner or ' OFFSET 0'}", rows)
    each = sql(f"{{}}{inner}", rows)
    return sql(f"SELECT o.* FROM ({{}}) k, LATERAL ({{}}) o{ending(order, limit)}", keys, each)
