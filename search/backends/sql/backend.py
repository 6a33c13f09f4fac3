"""Searching in SQLite or PostgreSQL. `SearchBackend` says what each method promises."""

from collections import Counter

from search.backends import base
from search.backends.base import Count, FacetCounts, Page
from search.backends.loading import load_records
from search.backends.sql.indexes import ID
from search.backends.sql.order import order_from
from search.backends.sql.plan import Plan
from search.backends.sql.rule_matching import rules_matching
from search.backends.sql.strategies import Gathered, first_ids, gather, some_ids
from search.backends.suppression import visible_test
from search.db import dialect
from search.db.statements import Sql, sql
from search.query.conditions import Attribute, Condition, InIds, all_of
from search.query.paging import Cursor
from search.values.record import Record
from search.values.times import HOUR_SECONDS


class SqlBackend:
    """One that is kept plans and counts each condition once, for all its pages."""

    def __init__(self) -> None:
        self._shown: Sql | None = None
        self._plans: dict[int, tuple[Condition, Plan]] = {}
        self._gathered: dict[Plan, Gathered | None] = {}

    @property
    def has_begun(self) -> bool:
        """Whether it has planned a page. It does not count again, even if that was stopped."""
        return bool(self._gathered)

    def _plan(self, condition: Condition) -> Plan:
        if id(condition) not in self._plans:
            self._shown = self._shown or visible_test()
            self._plans[id(condition)] = condition, Plan(condition, shown=self._shown)
        return self._plans[id(condition)][1]

    def page(
        self, condition: Condition, sort: str, start: Cursor | None, span: range, counts: bool
    ) -> Page:
        plan = self._plan(condition)
        if plan not in self._gathered:
            self._gathered[plan] = None
            self._gathered[plan] = gather(plan, base.MAX_COUNT)
        gathered, order = self._gathered[plan], order_from(sort, start)
        ids = first_ids(plan, gathered or Gathered(), order, span.stop + 1)
        found = self.load(shown := ids[span.start : span.stop])
        records = [found[row_id] for row_id in shown if row_id in found]
        places = [Cursor(sort, getattr(record, order.column), record.id) for record in records]
        count = None if gathered is None else Count.capped(gathered.total)
        return Page(records, places, len(ids) > span.stop, count)

    def count(self, condition: Condition) -> Count:
        return Count.capped(gather(self._plan(condition), base.MAX_COUNT).total)

    def first_keys(
        self, condition: Condition, key: Attribute, sort: str, wanted: int
    ) -> dict[int, int | None]:
        ids = first_ids(self._plan(condition), Gathered(), order_from(sort, None), wanted)
        keys: dict[int, int | None] = dict(_columns(f"id, {key}", ids).fetch())
        return {row_id: keys.get(row_id) for row_id in ids}

    def sizes(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        plan = self._plan(all_of([condition, InIds(key, tuple(keys))]))
        rows = plan.rows(Sql(f"o.id, o.{key}"))
        return dict(sql(f"SELECT {key}, count(*) FROM ({{}}) r GROUP BY {key}", rows).fetch())

    def facet_counts(self, condition: Condition, time_field: str) -> FacetCounts:
        ids, scale = some_ids(self._plan(condition))
        rows = _columns(f"host_id, extension, media_type_id, {time_field}", ids).fetch()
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

    def load(self, ids: list[int]) -> dict[int, Record]:
        return load_records(ids)


def _columns(columns: str, ids: list[int]) -> Sql:
    return sql(
        f"SELECT {columns} FROM search_observation o WHERE {{}}", dialect().indexed_id_in(ID, ids)
    )
