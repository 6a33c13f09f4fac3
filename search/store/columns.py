"""The writer's rules for declared columns."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from search.db.common import Row
from search.values.columns import Column
from search.values.record import Record


def reader_of(columns: Sequence[Column]) -> Callable[[Record], Row]:
    """Return a function that gives what a record says of each of two or more columns, or None."""
    return attrgetter(*(column.name for column in columns))


def merge_values(columns: Sequence[Column], stored: Row, stated: Row, *, is_newer: bool) -> Row:
    """Return the values to store. A newer statement wins, and an older one only fills a gap."""
    return tuple(
        column.to_database(new) if new is not None and (is_newer or old is None) else old
        for column, old, new in zip(columns, stored, stated, strict=True)
    )
