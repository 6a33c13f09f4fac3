"""A sort order and a cursor as SQL."""

from typing import NamedTuple

from search.db.statements import Sql, sql
from search.models import Observation
from search.query.paging import Cursor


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
