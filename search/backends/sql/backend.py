"""The search backend for SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from search.backends import base, notices
from search.backends.base import Count, Hits, Sample, SearchBackend
from search.backends.sql.explain import explain_plan
from search.backends.sql.indexes import ID
from search.backends.sql.order import order_from
from search.backends.sql.plan import Plan
from search.backends.sql.strategies import Gathered, first_rows, gather, sample_matches
from search.db import dialect
from search.db.statements import Sql, sql
from search.query.conditions import Attribute, Condition, InIds, all_of
from search.query.paging import Cursor

_STILL_INDEXING = (
    "A first import has not finished, so searches are slow. "
    "If it was stopped, run it again, or start the worker."
)


class _Prepared(NamedTuple):
    """The work that all pages of one search share with each other, and with its facets."""

    condition: Condition
    plan: Plan
    gathered: Gathered | None = None
    """None if counting ran out of time."""


class SqlBackend(SearchBackend):
    name = "database"
    _prepared: _Prepared | None = None

    def session(self, deadline: float) -> AbstractContextManager[None]:
        return dialect().deadline(deadline, force_plan=True)

    def _prepare(self, condition: Condition) -> _Prepared:
        if self._prepared is None or self._prepared.condition != condition:
            # Stored first, so that a count that runs out of time is not attempted again.
            self._prepared = _Prepared(condition, plan := Plan(condition))
            if plan.missing_indexes:
                notices.warn(_STILL_INDEXING)
            self._prepared = _Prepared(condition, plan, gather(plan, base.MAX_COUNT))
        return self._prepared

    def find(
        self, condition: Condition, sort: str, start: Cursor | None, limit: int, with_count: bool
    ) -> Hits:
        _, plan, gathered = self._prepare(condition)
        rows = first_rows(plan, gathered or Gathered(), order_from(sort, start), limit)
        cursors = [Cursor(sort, value, row_id) for row_id, value in rows]
        return Hits(cursors, None if gathered is None else Count.capped(gathered.total))

    def count(self, condition: Condition) -> Count:
        _, plan, gathered = self._prepare(condition)
        return Count.capped((gathered or gather(plan, base.MAX_COUNT)).total)

    def find_keys(
        self, condition: Condition, key: Attribute, sort: str, limit: int
    ) -> dict[int, int | None]:
        rows = first_rows(Plan(condition), Gathered(), order_from(sort, None), limit)
        ids = [row_id for row_id, _ in rows]
        has_id = dialect().indexed_id_in(ID, ids)
        found = sql(f"SELECT id, {key} FROM search_observation o WHERE {{}}", has_id)
        keys: dict[int, int | None] = dict(found.fetch())
        return {row_id: keys.get(row_id) for row_id in ids}

    def count_by_key(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        rows = Plan(all_of([condition, InIds(key, tuple(keys))])).rows(Sql(f"o.id, o.{key}"))
        return dict(sql(f"SELECT {key}, count(*) FROM ({{}}) r GROUP BY {key}", rows).fetch())

    def sample(self, condition: Condition) -> Sample:
        _, plan, gathered = self._prepare(condition)
        return sample_matches(plan, gathered)

    def explain(self, condition: Condition, sort: str) -> Iterator[str]:
        return explain_plan(Plan(condition), order_from(sort, None))
