"""Sort orders, and cursors that resume after a row, so that a deep page costs no more."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from search.database.statements import Sql, sql
from search.models import Observation
from search.query.errors import QueryError
from search.values.record import Record
from search.values.text import quoted

DEFAULT_SORT = "-first_seen"
SORTS = {
    "-first_seen": "First seen, newest first",
    "first_seen": "First seen, oldest first",
    "-last_seen": "Last seen, newest first",
    "last_seen": "Last seen, oldest first",
    "-modified": "Modified, newest first",
    "modified": "Modified, oldest first",
    "-size": "Size, largest first",
    "size": "Size, smallest first",
}


@dataclass(frozen=True)
class Cursor:
    """The place of one row in one sort order, and which side of it is wanted."""

    sort: str
    value: int | None
    row_id: int
    is_backward: bool = False

    @classmethod
    def at(cls, row: Record, sort: str, *, is_backward: bool = False) -> "Cursor":
        return cls(sort, getattr(row, sort.lstrip("-")), row.id, is_backward)

    def __str__(self) -> str:
        value = "" if self.value is None else self.value
        return f"{'before' if self.is_backward else 'after'}.{self.sort}.{value}.{self.row_id}"


def check_sort(sort: str) -> str:
    if sort and sort not in SORTS:
        raise QueryError(
            f"Unknown sort {quoted(sort)}",
            advice="Use first_seen, last_seen, modified or size, with - in front for descending.",
        )
    return sort or DEFAULT_SORT


def parse_cursor(text: str, sort: str) -> Cursor | None:
    if not text:
        return None
    match = re.fullmatch(r"(after|before)\.([-a-z_]+)\.(-?[0-9]{1,19})?\.([0-9]{1,18})", text)
    if not match or match[2] != sort or abs(int(match[3] or 0)) >= 2**63:
        raise QueryError(
            "The cursor does not belong to this sort order", advice="Start from the first page."
        )
    return Cursor(sort, int(match[3]) if match[3] else None, int(match[4]), match[1] == "before")


class Order(NamedTuple):
    """The rows beyond a cursor, nearest first, as SQL about an observation called `o`."""

    column: str
    stretches: list[Sql]
    """Ranges of the column's index, to read in turn.

    One condition with ORs in it would give the same rows. But one import can give a million rows
    the same time, and only separate ranges let an index seek into the middle of such a tie.
    """
    in_index: str
    """The ordering within a stretch."""
    in_full: str

    @property
    def columns(self) -> Sql:
        return Sql(f"o.id, o.{self.column}")


def order_from(sort: str, cursor: Cursor | None) -> Order:
    column = sort.lstrip("-")
    is_backward = cursor is not None and cursor.is_backward
    way, beyond = ("DESC", "<") if sort.startswith("-") != is_backward else ("ASC", ">")
    known = [Sql(f"o.{column} IS NOT NULL")]
    unknown = [Sql(f"o.{column} IS NULL")] if Observation._meta.get_field(column).null else []
    if cursor is None:
        stretches = known + unknown
    elif cursor.value is None:
        tied = [sql(f"o.{column} IS NULL AND o.id {beyond} {{}}", cursor.row_id)]
        stretches = tied + known if is_backward else tied
    else:
        stretches = [
            sql(f"o.{column} = {{}} AND o.id {beyond} {{}}", cursor.value, cursor.row_id),
            sql(f"o.{column} {beyond} {{}}", cursor.value),
            *([] if is_backward else unknown),
        ]
    nulls = f"NULLS {'FIRST' if is_backward else 'LAST'}"
    return Order(
        column, stretches, f"o.{column} {way}, o.id {way}", f"o.{column} {way} {nulls}, o.id {way}"
    )
