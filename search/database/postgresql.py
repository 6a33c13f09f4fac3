"""The team engine. `search.database.Engine` says what each function promises."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection, transaction

from search.database.common import OutOfTime, Row, column_list, keyed_join

_WRITE_LOCK = int.from_bytes(b"filesrch")
_ARRAY_TYPES = {int: "bigint[]", bytes: "bytea[]", str: "text[]"}
_QUERY_CANCELED = "57014"


def lock_for_writing() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_WRITE_LOCK])


def insert(table: str, columns: Sequence[str], rows: Sequence[Row]) -> Sequence[int]:
    if not rows:
        return []
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
        cursor.execute(
            "SELECT nextval(%s) FROM generate_series(1, %s)", [cursor.fetchone()[0], len(rows)]
        )
        ids = [row_id for (row_id,) in cursor.fetchall()]
        with cursor.copy(f'COPY "{table}" (id, {column_list(columns)}) FROM STDIN') as copy:
            for row_id, row in zip(ids, rows, strict=True):
                copy.write_row((row_id, *row))
    return ids


def select(
    table: str, columns: Sequence[str], key_columns: Sequence[str], keys: Sequence[Row]
) -> list[Row]:
    if not keys:
        return []
    arrays = ", ".join(f"%s::{_ARRAY_TYPES[type(value)]}" for value in keys[0])
    wanted = f"WITH wanted ({column_list(key_columns)}) AS (SELECT * FROM unnest({arrays}))"
    with connection.cursor() as cursor:
        cursor.execute(
            f"{wanted} {keyed_join(table, columns, key_columns)}",
            [list(values) for values in zip(*keys, strict=True)],
        )
        found: list[Row] = cursor.fetchall()
    return found


@contextmanager
def deadline(monotonic_seconds: float) -> Iterator[None]:
    def with_time_left(execute: Callable[..., Any], *arguments: Any) -> Any:
        milliseconds = math.ceil((monotonic_seconds - time.monotonic()) * 1000)
        if milliseconds <= 0:
            raise OutOfTime
        # Compiling a query to machine code cannot be interrupted, and never pays here.
        with connection.wrap_database_errors:
            connection.connection.execute(
                f"SET LOCAL statement_timeout = {min(milliseconds, 2**31 - 1)}; SET LOCAL jit = off"
            )
        return execute(*arguments)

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


def refresh_statistics() -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "ANALYZE search_observation, search_host, search_file, search_name, search_directory"
        )
