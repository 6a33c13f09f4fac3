"""What the engines share.

The writer's few statements are plain SQL because building model instances costs several times
more than storing them. Table and column names are the code's own; values are always parameters.
"""

from collections.abc import Sequence
from typing import Any

from django.db import connection

Row = tuple[Any, ...]


class OutOfTime(Exception):
    """The database was stopped at a deadline."""


def column_list(columns: Sequence[str], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{column}"' for column in columns)


def keyed_join(table: str, columns: Sequence[str], key_columns: Sequence[str]) -> str:
    """Select from `table` by the rows of a relation called `wanted`."""
    condition = " AND ".join(f't."{column}" = wanted."{column}"' for column in key_columns)
    # SQLite takes CROSS JOIN as an order to start from the keys.
    return (
        f'SELECT {column_list(columns, "t.")} FROM wanted CROSS JOIN "{table}" t WHERE {condition}'
    )


def update(table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """Each row holds the new values of `columns`, and then its id."""
    assignments = ", ".join(f'"{column}" = %s' for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(f'UPDATE "{table}" SET {assignments} WHERE id = %s', rows)
