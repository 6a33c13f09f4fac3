"""Reading observations through an index of our choice."""

from typing import NamedTuple

from search.db import dialect
from search.db.statements import TRUE, Sql, conjunction, sql
from search.models import Observation

ID, NOTHING = Sql("o.id"), Sql("1 AS one")

_FEW_KEYS = 20
_COLUMNS = {field.name: field.attname for field in Observation._meta.fields}
_INDEX_COLUMNS = {
    index.name: [_COLUMNS[name] for name in index.fields] for index in Observation._meta.indexes
}


class Seek(NamedTuple):
    """A way to read just the observations that pass a test, through the index on one column."""

    column: str
    where: Sql = TRUE
    keys: Sql | None = None
    """A query for the values of the column, as `id`."""
    ids: list[int] | None = None
    """The values themselves, where they have been looked up."""
    reads_every_key: bool = False
    """No index finds the keys, so the whole related table is read."""
    is_repeatable: bool = False
    """`where` names a few values, so the index can be entered again for each of many hosts."""
    key_column: str = ""
    """Where the keys are those of a later column of the index."""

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
    """With no seek, scan. `order` must be one that the index has."""
    seek = seek or Seek("")
    keyed = Sql(f"o.{seek.key_column or seek.column} = k.id") if seek.keys else TRUE
    return dialect().through_index(
        columns,
        (seek.index_name, _INDEX_COLUMNS[seek.index_name])
        if seek.index_name in _INDEX_COLUMNS
        else None,
        seek.keys,
        # IS TRUE hides the other tests from the engine's planner.
        conjunction([keyed, seek.where, TRUE if test == TRUE else sql("({}) IS TRUE", test)]),
        order,
        limit,
    )


def count_rows(rows: Sql) -> int:
    return int(dialect().fetch_prepared(sql("SELECT count(*) FROM ({}) r", rows))[0][0])
