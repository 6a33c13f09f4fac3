"""The database as a search engine. `search.query.finding.Finder` says what each method promises."""

from collections import Counter

from search.database import engine
from search.database.statements import Sql, sql
from search.query import finding
from search.query.conditions import Among, Attribute, Condition, all_of
from search.query.finding import Count, Page, Spread
from search.query.loading import load_records
from search.query.paging import Cursor
from search.query.planner.indexes import ID
from search.query.planner.order import order_from
from search.query.planner.plan import Plan
from search.query.planner.raising import exposures_of
from search.query.planner.strategies import Gathered, first_ids, gather, some_ids
from search.query.suppressions import shown_test
from search.values.record import Record
from search.values.times import HOUR_SECONDS


class DatabaseFinder:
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
            self._shown = self._shown or shown_test()
            self._plans[id(condition)] = condition, Plan(condition, shown=self._shown)
        return self._plans[id(condition)][1]

    def page(
        self, condition: Condition, sort: str, start: Cursor | None, span: range, counts: bool
    ) -> Page:
        plan = self._plan(condition)
        if plan not in self._gathered:
            self._gathered[plan] = None
            self._gathered[plan] = gather(plan, finding.MAX_COUNT)
        gathered, order = self._gathered[plan], order_from(sort, start)
        ids = first_ids(plan, gathered or Gathered(), order, span.stop + 1)
        found = self.load(shown := ids[span.start : span.stop])
        records = [found[row_id] for row_id in shown if row_id in found]
        places = [Cursor(sort, getattr(record, order.column), record.id) for record in records]
        count = None if gathered is None else Count.capped(gathered.total)
        return Page(records, places, len(ids) > span.stop, count)

    def count(self, condition: Condition) -> Count:
        return Count.capped(gather(self._plan(condition), finding.MAX_COUNT).total)

    def first_keys(
        self, condition: Condition, key: Attribute, sort: str, wanted: int
    ) -> dict[int, int | None]:
        ids = first_ids(self._plan(condition), Gathered(), order_from(sort, None), wanted)
        keys: dict[int, int | None] = dict(_columns(f"id, {key}", ids).fetch())
        return {row_id: keys.get(row_id) for row_id in ids}

    def sizes(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        plan = self._plan(all_of([condition, Among(key, tuple(keys))]))
        rows = plan.rows(Sql(f"o.id, o.{key}"))
        return dict(sql(f"SELECT {key}, count(*) FROM ({{}}) r GROUP BY {key}", rows).fetch())

    def spread(self, condition: Condition, time_field: str) -> Spread:
        ids, scale = some_ids(self._plan(condition))
        rows = _columns(f"host_id, extension, media_type_id, {time_field}", ids).fetch()
        hosts, extensions, media_types, times = (
            [row[i] for row in rows if row[i] is not None] for i in range(4)
        )
        return Spread(
            len(rows),
            scale,
            Counter(hosts),
            Counter(extensions),
            Counter(media_types),
            Counter(time - time % HOUR_SECONDS for time in times),
            Counter(rule.pk for rules in exposures_of(ids).values() for rule in rules),
        )

    def load(self, ids: list[int]) -> dict[int, Record]:
        return load_records(ids)


def _columns(columns: str, ids: list[int]) -> Sql:
    return sql(f"SELECT {columns} FROM search_observation o WHERE {{}}", engine().found_by(ID, ids))
