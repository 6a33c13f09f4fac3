"""Translate a sort order and a cursor to SQL."""

from typing import NamedTuple

from search.db.statements import Sql, sql
from search.models import Observation
from search.query.paging import Cursor


class Order(NamedTuple):
    """The rows beyond a cursor, nearest first, as SQL on an observation called `o`."""

    column: str
    ranges: list[Sql]
    """Ranges of the column's index, to be read one after another.

    One condition with ORs would give the same rows. But an import can give a million rows the same
    time, and only separate ranges let an index seek into the middle of such a tie.
    """
    index_order: str
    """The ORDER BY within one range."""
    full_order: str
    """The ORDER BY across all ranges, which also places the NULLs."""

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
        ranges = known + unknown
    elif cursor.value is None:
        tied = [sql(f"o.{column} IS NULL AND o.id {beyond} {{}}", cursor.row_id)]
        ranges = tied + known if is_backward else tied
    else:
        ranges = [
            sql(f"o.{column} = {{}} AND o.id {beyond} {{}}", cursor.value, cursor.row_id),
            sql(f"o.{column} {beyond} {{}}", cursor.value),
            *([] if is_backward else unknown),
        ]
    nulls = f"NULLS {'FIRST' if is_backward else 'LAST'}"
    return Order(
        column, ranges, f"o.{column} {way}, o.id {way}", f"o.{column} {way} {nulls}, o.id {way}"
    )
