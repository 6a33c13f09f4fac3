"""The search backend for SQLite and PostgreSQL."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from search.backends import base
from search.backends.base import Count, FacetCounts, Hits, SearchBackend
from search.backends.sql.explain import explain_plan
from search.backends.sql.indexes import ID
from search.backends.sql.order import order_from
from search.backends.sql.plan import Plan
from search.backends.sql.rule_matching import rules_matching
from search.backends.sql.strategies import Gathered, first_rows, gather, sample_matches
from search.db import dialect
from search.db.common import Row
from search.db.statements import Sql, sql
from search.query.conditions import Attribute, Condition, InIds, all_of
from search.query.paging import Cursor
from search.values.times import HOUR_SECONDS


class _Prepared(NamedTuple):
    """The work that all pages of one search share."""

    condition: Condition
    plan: Plan
    gathered: Gathered | None = None
    """None if counting ran out of time."""


class SqlBackend(SearchBackend):
    name = "database"
    _prepared: _Prepared | None = None

    def session(self, deadline: float) -> AbstractContextManager[None]:
        return dialect().deadline(deadline, force_plan=True)

    def find(
        self, condition: Condition, sort: str, start: Cursor | None, limit: int, with_count: bool
    ) -> Hits:
        if self._prepared is None or self._prepared.condition != condition:
            # Stored first, so that a count that runs out of time is not attempted again.
            self._prepared = _Prepared(condition, plan := Plan(condition))
            self._prepared = _Prepared(condition, plan, gather(plan, base.MAX_COUNT))
        _, plan, gathered = self._prepared
        rows = first_rows(plan, gathered or Gathered(), order_from(sort, start), limit)
        cursors = [Cursor(sort, value, row_id) for row_id, value in rows]
        return Hits(cursors, None if gathered is None else Count.capped(gathered.total))

    def count(self, condition: Condition) -> Count:
        return Count.capped(gather(Plan(condition), base.MAX_COUNT).total)

    def find_keys(
        self, condition: Condition, key: Attribute, sort: str, limit: int
    ) -> dict[int, int | None]:
        rows = first_rows(Plan(condition), Gathered(), order_from(sort, None), limit)
        ids = [row_id for row_id, _ in rows]
        keys: dict[int, int | None] = dict(_fetch(f"id, {key}", ids))
        return {row_id: keys.get(row_id) for row_id in ids}

    def count_by_key(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        rows = Plan(all_of([condition, InIds(key, tuple(keys))])).rows(Sql(f"o.id, o.{key}"))
        return dict(sql(f"SELECT {key}, count(*) FROM ({{}}) r GROUP BY {key}", rows).fetch())

    def facet_counts(self, condition: Condition, time_field: str) -> FacetCounts:
        ids, scale = sample_matches(Plan(condition))
        rows = _fetch(f"host_id, extension, media_type_id, {time_field}", ids)
        hosts, extensions, media_types, times = (
            [row[i] for row in rows if row[i] is not None] for i in range(4)
        )
        return FacetCounts(
            len(rows),
            scale,
            Counter(hosts),
            Counter(extensions),
            Counter(media_types),
            Counter(time - time % HOUR_SECONDS for time in times),
            Counter(rule.pk for rules in rules_matching(ids).values() for rule in rules),
        )

    def explain(self, condition: Condition, sort: str) -> Iterator[str]:
        return explain_plan(Plan(condition), order_from(sort, None))


def _fetch(columns: str, ids: list[int]) -> list[Row]:
    has_id = dialect().indexed_id_in(ID, ids)
    return sql(f"SELECT {columns} FROM search_observation o WHERE {{}}", has_id).fetch()
