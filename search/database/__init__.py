"""What differs between SQLite and PostgreSQL. Each has one module, with the same functions."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper

from search.database import postgresql, sqlite
from search.database.common import Row


class Engine(Protocol):
    def lock_for_writing(self) -> None:
        """Inside a transaction, wait until no other writer is at work."""

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> Sequence[int]:
        """Insert rows and return their ids. The caller holds the write lock."""

    def select(
        self, table: str, columns: Sequence[str], key_columns: Sequence[str], keys: Sequence[Row]
    ) -> list[Row]:
        """Fetch the rows that have any of these distinct keys, through an index."""

    def deadline(self, monotonic_seconds: float) -> AbstractContextManager[None]:
        """Stop the queries inside at that time, with `OutOfTime`."""

    def refresh_statistics(self) -> None:
        """Tell the query planner that much has been written."""


def engine() -> Engine:
    return sqlite if connection.vendor == "sqlite" else postgresql


def prepare_connection(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        sqlite.prepare(connection.connection)
