"""The operations that differ between SQLite and PostgreSQL. Each database has its own module."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Protocol

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper

from search.db.common import Row
from search.db.statements import Sql


class Dialect(Protocol):
    def prepare(self, database: Any) -> None:
        """Configure a new connection of the database driver."""

    def lock_for_writing(self) -> None:
        """Take the write lock, which is held until the current transaction ends."""

    def unless_locked(self) -> AbstractContextManager[None]:
        """Skip the writes inside, without an error, where they would wait for another writer."""

    def reduce_memory_use(self) -> None:
        """Trade speed for memory, before this connection reads much of the database."""

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> Sequence[int]:
        """Insert rows and return their ids. The caller holds the write lock."""

    def load(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        """Insert rows that already have ids."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Read the database as it was at one moment, without blocking writers."""

    def select(
        self, table: str, columns: Sequence[str], key_columns: Sequence[str], keys: Sequence[Row]
    ) -> list[Row]:
        """Fetch the rows that have any of these distinct keys, through an index."""

    def bulk_write_mode(self) -> AbstractContextManager[Callable[[], None]]:
        """Tune the connection for large transactions. Call the yielded function between them."""

    def deadline(
        self, monotonic_seconds: float, *, force_plan: bool = False
    ) -> AbstractContextManager[None]:
        """Cancel any query that is running at this time, and raise `DeadlineExceeded`.

        `force_plan` makes the database follow the index chosen with `through_index`.
        """

    def id_in(self, column: Sql, ids: list[int]) -> Sql:
        """Return a condition that the column holds one of these ids, of which any number fit."""

    def indexed_id_in(self, column: Sql, ids: list[int]) -> Sql:
        """Like `id_in`, for when the rows are to be found through this column's index."""

    def id_rows(self, ids: list[int]) -> Sql:
        """Return a query that selects these ids as a column named `id`."""

    def read_ids(self, rows: Sql, cap: int) -> list[int] | None:
        """Run a query and return its `id` column, or None if it has more than `cap` rows."""

    def fetch_prepared(self, statement: Sql) -> list[Row]:
        """Run a statement, reusing its plan from earlier runs with other values."""

    def full_match(self, column: Sql, expression: str) -> Sql:
        """Return a condition that the whole value matches a `search.query.regex` expression."""

    def matching_ids(self, table: str, test: Sql, patterns: list[list[tuple[str, ...]]]) -> Sql:
        """Return a query for the ids of the rows that pass `test`, in which the table is `t`.

        `patterns` are texts that a match must contain, to look up in the trigram index.
        """

    def through_index(
        self,
        columns: Sql,
        index: tuple[str, list[str]] | None,
        keys: Sql | None,
        where: Sql,
        order: str,
        limit: int | None,
    ) -> Sql:
        """Return a query that reads observations, as `o`, through an index (name and columns).

        With `keys`, the index is searched once for each key, which `where` refers to as `k.id`.
        `order` is then the index's order within one key.
        """

    def has_index(self, name: str) -> bool: ...

    def drop_indexes(self, names: Sequence[str]) -> None:
        """Raise `DatabaseError` instead of keeping searches waiting behind a long reader."""

    def build_index(self, statement: str) -> None:
        """Run CREATE INDEX, with the settings that suit a large sort."""

    def refresh_statistics(self) -> None:
        """Update the database's planner statistics after a large write."""


def dialect() -> Dialect:
    return _module_for(connection.vendor)


@cache
def _module_for(vendor: str) -> Dialect:
    # Importing the other one's driver would slow the start of every command.
    if vendor == "sqlite":
        from search.db import sqlite

        return sqlite
    from search.db import postgresql

    return postgresql


def prepare_connection(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    with connection.wrap_database_errors:
        _module_for(connection.vendor).prepare(connection.connection)
