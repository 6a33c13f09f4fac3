"""Read observations through an index that the planner chooses."""

from typing import NamedTuple

from search.db import dialect
from search.db.common import order_and_limit
from search.db.statements import TRUE, Sql, conjunction, sql
from search.models import Observation

ID, NO_COLUMNS = Sql("o.id"), Sql("1 AS one")

_FEW_KEYS = 20
_COLUMNS = {field.name: field.attname for field in Observation._meta.fields}
_INDEX_COLUMNS = {
    index.name: [_COLUMNS[name] for name in index.fields] for index in Observation._meta.indexes
}


class Seek(NamedTuple):
    """A way to read only the observations that pass a test, through the index on one column."""

    column: str
    where: Sql = TRUE
    keys: Sql | None = None
    """A query that returns the values to look up, as `id`."""
    ids: list[int] | None = None
    """The values themselves, if they are already known."""
    reads_every_key: bool = False
    """Whether `keys` has no index to use, and scans the whole related table."""
    is_repeatable: bool = False
    """Whether `where` names few values, so it can be repeated for each of many hosts."""
    key_column: str = ""
    """The column that `keys` are for, if it is not the index's first."""

    @property
    def index_name(self) -> str:
        return f"observation_{self.column.removesuffix('_id')}"

    @property
    def later_columns(self) -> list[str]:
        return _INDEX_COLUMNS.get(self.index_name, [])[1:]

    @property
    def is_narrow(self) -> bool:
        return self.ids is not None and len(self.ids) <= _FEW_KEYS


def through_index(
    columns: Sql, seek: Seek | None, test: Sql, order: str = "", limit: int | None = None
) -> Sql:
    """Return a query that uses the seek's index, or scans the table if there is no seek.

    `order` must be one that the index has.
    """
    seek = seek or Seek("")
    if seek.column == "id" and seek.keys and test == TRUE and columns in (ID, NO_COLUMNS):
        # The keys are the answer, so no observation need be read.
        return sql(f"SELECT {{}} FROM ({{}}) o{order_and_limit('', limit)}", columns, seek.keys)
    keyed = Sql(f"o.{seek.key_column or seek.column} = k.id") if seek.keys else TRUE
    return dialect().through_index(
        columns,
        (seek.index_name, _INDEX_COLUMNS[seek.index_name])
        if seek.index_name in _INDEX_COLUMNS
        else None,
        seek.keys,
        # IS TRUE hides the other tests from the database's own planner.
        conjunction([keyed, seek.where, TRUE if test == TRUE else sql("({}) IS TRUE", test)]),
        order,
        limit,
    )


def count_rows(rows: Sql) -> int:
    return int(dialect().fetch_prepared(sql("SELECT count(*) FROM ({}) r", rows))[0][0])
