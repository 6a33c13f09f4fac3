"""What differs between SQLite and PostgreSQL. Each has one module, with the same functions."""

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
        """Set up a new connection of the driver's."""

    def lock_for_writing(self) -> None:
        """Inside a transaction, wait until no other writer is at work."""

    def spare_memory(self) -> None:
        """This connection is about to pass over much of the database."""

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> Sequence[int]:
        """Insert rows and return their ids. The caller holds the write lock."""

    def load(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        """Insert rows that have their ids."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads inside see the database as it was at one moment, and hold up no writer."""

    def select(
        self, table: str, columns: Sequence[str], key_columns: Sequence[str], keys: Sequence[Row]
    ) -> list[Row]:
        """Fetch the rows that have any of these distinct keys, through an index."""

    def importing(self) -> AbstractContextManager[Callable[[], None]]:
        """Suit the connection to many large transactions. Call what it yields between them."""

    def deadline(
        self, monotonic_seconds: float, *, is_planned: bool = False
    ) -> AbstractContextManager[None]:
        """Stop the queries inside at that time, with `OutOfTime`.

        `is_planned` is for queries made with `through_index`, whose plans are not to be improved.
        """

    def among(self, column: Sql, ids: list[int]) -> Sql:
        """A test that the column holds one of these, however many they are."""

    def found_by(self, column: Sql, ids: list[int]) -> Sql:
        """Like `among`, for the column whose index finds the rows."""

    def id_rows(self, ids: list[int]) -> Sql:
        """A query that gives these, as `id`."""

    def read_ids(self, rows: Sql, cap: int) -> list[int] | None:
        """Run a query for `id`. None if it has more rows than the cap."""

    def fetch_often(self, statement: Sql) -> list[Row]:
        """Run a statement whose plan need not depend on its values, planning it only once."""

    def full_match(self, column: Sql, expression: str) -> Sql:
        """A test that the whole value matches an expression from `search.query.regex`."""

    def matching_ids(self, table: str, test: Sql, patterns: list[list[tuple[str, ...]]]) -> Sql:
        """A query for the rows of a table, called `t`, that pass. Patterns aid a trigram index."""

    def through_index(
        self,
        columns: Sql,
        index: tuple[str, list[str]] | None,
        keys: Sql | None,
        where: Sql,
        order: str,
        limit: int | None,
    ) -> Sql:
        """A query on observations, called `o`, through an index given by name and columns.

        With `keys`, the index is entered once for each, which `where` knows as `k.id`. Then
        `order` is what it has for one key.
        """

    def refresh_statistics(self) -> None:
        """Tell the query planner that much has been written."""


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
