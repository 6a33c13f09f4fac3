"""The writer's rules for declared columns."""

from collections.abc import Sequence

from search.db.common import Row
from search.values.columns import Column
from search.values.record import Record


def stated_values(record: Record, columns: Sequence[Column]) -> Row:
    """Return what a record says of each column. None is where it says nothing."""
    return tuple([getattr(record, column.name) for column in columns])


def merge_values(columns: Sequence[Column], stored: Row, stated: Row, *, is_newer: bool) -> Row:
    """Return the values to store. A newer statement wins, and an older one only fills a gap."""
    return tuple(
        column.to_database(new) if new is not None and (is_newer or old is None) else old
        for column, old, new in zip(columns, stored, stated, strict=True)
    )
