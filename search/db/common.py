"""Helpers that the SQLite and PostgreSQL modules share.

The writer's few statements are plain SQL because building model instances costs several times
more than storing them. Table and column names are the code's own; values are always parameters.
"""

import re
from collections.abc import Sequence
from typing import Any

from django.db import connection

from search.values.text import printable

Row = tuple[Any, ...]


class DeadlineExceeded(Exception):
    """A query was cancelled at its deadline."""


def cause_of(error: Exception) -> str:
    """Return a database error's message as one printable line."""
    return printable(" ".join(str(error).split())).rstrip(".")


def release_connection() -> None:
    """Close this thread's connection before a long wait. The next query opens another."""
    if not connection.in_atomic_block:
        connection.close()


def column_list(columns: Sequence[str], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{column}"' for column in columns)


def like_pattern(parts: Sequence[str]) -> str:
    return "%".join(re.sub(r"[%_\\]", r"\\\g<0>", part) for part in parts)


def order_and_limit(order: str, limit: int | None) -> str:
    return (f" ORDER BY {order}" if order else "") + ("" if limit is None else f" LIMIT {limit:d}")


def parse_ids(count: int, text: str | None, cap: int) -> list[int] | None:
    return None if count > cap else list(map(int, text.split(","))) if text else []


def key_join_condition(key_columns: Sequence[str]) -> str:
    """Return the SQL that joins table `t` to `wanted` on these columns."""
    return " AND ".join(f't."{column}" = wanted."{column}"' for column in key_columns)


def update(table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """Update rows by id. Each row holds the new values of `columns`, and then its id."""
    assignments = ", ".join(f'"{column}" = %s' for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(f'UPDATE "{table}" SET {assignments} WHERE id = %s', rows)
