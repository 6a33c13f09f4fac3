"""Searching in OpenSearch. `SearchBackend` says what each method promises."""

import logging
import math
import time
from collections import Counter
from functools import partial
from typing import Any

from django.db.models import F

from search.backends import base
from search.backends.base import Count, FacetCounts, Page
from search.backends.loading import load_records
from search.backends.opensearch.backlog import backlog, deleted_ids
from search.backends.opensearch.clauses import among, compiled, every, none_of
from search.backends.opensearch.client import Json, search_whole, unless_just_failed
from search.backends.opensearch.errors import Behind, ClusterError, LostIndex, Partial
from search.backends.opensearch.health import search_alias
from search.backends.opensearch.mapping import LOTS, MOST_TERMS, place
from search.backends.suppression import Hidden, all_hidden
from search.db.common import DeadlineExceeded
from search.db.lookups import AnyId
from search.models import Observation, Suppression
from search.query.conditions import Attribute, Condition
from search.query.paging import Cursor
from search.query.rules import active_rules, expand_rules
from search.values.record import Record
from search.values.times import HOUR_SECONDS

_HITS_PER_REQUEST = 10_000
_MOST_BUCKETS = 20_000
_ROWS_IN_SAMPLE = 5000
_SHARE_TO_ESTIMATE_FROM = 64
# After its own time is up, a node that is well says so.
_GRACE_SECONDS = 1
_UNKNOWN = {True: 2**63 - 1, False: -(2**63)}
"""What an unknown value sorts as, by whether it counts as the highest."""
_PARTS_READ = "timed_out,_shards,hits.total,hits.hits.sort,hits.hits.fields,aggregations"

_log = logging.getLogger(__name__)


class OpenSearchBackend:
    """It and each method may raise `ClusterError`, or `DeadlineExceeded` at the deadline."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        alias = search_alias()
        self.lag_seconds, deleted = backlog()
        if deleted > MOST_TERMS:
            raise Behind
        self._alias, self._hidden = alias, all_hidden()
        gone = among("id", deleted_ids() if deleted else [])
        self._shown = none_of([gone, *_suppressed(self._hidden, is_lagging=self.lag_seconds > 0)])

    def page(
        self, condition: Condition, sort: str, start: Cursor | None, span: range, counts: bool
    ) -> Page:
        hits, count = self._first(condition, sort, start, span.stop + 1, counts=counts)
        places = [_cursor(sort, *hit["sort"]) for hit in hits[span.start : span.stop]]
        found = self.load([each.row_id for each in places])
        records = [found[each.row_id] for each in places if each.row_id in found]
        return Page(records, places, len(hits) > span.stop, count)

    def count(self, condition: Condition) -> Count:
        return self._count_of(self._query(condition))

    def first_keys(
        self, condition: Condition, key: Attribute, sort: str, wanted: int
    ) -> dict[int, int | None]:
        hits, _ = self._first(condition, sort, None, wanted, docvalue_fields=[key.value])
        return {hit["sort"][1]: hit["fields"][key][0] if "fields" in hit else None for hit in hits}

    def sizes(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        query = every([self._query(condition), among(key.value, keys)])
        answer = self._search(query, aggs={"keys": _values(key.value, len(keys))})
        return dict(_counted(answer["aggregations"]["keys"]))

    def facet_counts(self, condition: Condition, time_field: str) -> FacetCounts:
        query = self._query(condition)
        rules = {str(rule.pk): compiled(raised, self._deadline) for rule, raised in active_rules()}
        by_hour = {"field": time_field, "interval": HOUR_SECONDS, "min_doc_count": 1}
        fields = ("host_id", "extension", "media_type_id")
        parts = {field: _values(field, _MOST_BUCKETS) for field in fields}
        parts |= {"hours": {"histogram": by_hour}}
        parts |= {"rules": {"filters": {"filters": rules}}} if rules else {}
        scale = self._scale(query)
        answer = self._search(_sample(query, scale), aggs=parts, track_total_hits=True)
        found = answer["aggregations"]
        raised = found["rules"]["buckets"] if rules else {}
        return FacetCounts(
            answer["hits"]["total"]["value"],
            scale,
            _counted(found["host_id"]),
            _counted(found["extension"]),
            _counted(found["media_type_id"]),
            Counter({int(hour): files for hour, files in _counted(found["hours"]).items()}),
            +Counter({int(rule_id): each["doc_count"] for rule_id, each in raised.items()}),
        )

    def load(self, ids: list[int]) -> dict[int, Record]:
        """The index may lag behind what has become of a row, so the database has the last word."""
        return load_records(ids, self._hidden.opposite)

    def _count_of(self, query: Json) -> Count:
        return _count(self._search(query, track_total_hits=base.MAX_COUNT + 1))

    def _scale(self, query: Json) -> int:
        """A power of two, so that a sample is a whole number of lots."""
        if self._count_of(query).is_exact:
            return 1
        answer = self._search(_sample(query, _SHARE_TO_ESTIMATE_FROM), track_total_hits=True)
        rows = max(base.MAX_COUNT, answer["hits"]["total"]["value"] * _SHARE_TO_ESTIMATE_FROM)
        return min(LOTS, 1 << math.ceil(math.log2(rows / _ROWS_IN_SAMPLE)))

    def _query(self, condition: Condition) -> Json:
        return every([compiled(expand_rules(condition), self._deadline), self._shown])

    def _first(
        self,
        condition: Condition,
        sort: str,
        start: Cursor | None,
        wanted: int,
        *,
        counts: bool = False,
        **options: Any,
    ) -> tuple[list[Json], Count | None]:
        is_backward = start is not None and start.is_backward
        way = "desc" if sort.startswith("-") != is_backward else "asc"
        unknowns = "_first" if is_backward else "_last"
        field = sort.lstrip("-")
        key = {"order": way} if field.endswith("_seen") else {"order": way, "missing": unknowns}
        options |= {"sort": [{field: key}, {"id": way}], "stored_fields": "_none_"}
        if start:
            value = _UNKNOWN[not sort.startswith("-")] if start.value is None else start.value
            options["search_after"] = [value, start.row_id]
        query, hits, count = self._query(condition), list[Json](), None
        while len(hits) < wanted:
            size = min(wanted - len(hits), _HITS_PER_REQUEST)
            cap = counts and not hits and base.MAX_COUNT + 1
            answer = self._search(query, size=size, track_total_hits=cap, **options)
            count = _count(answer) if cap else count
            hits += (more := answer.get("hits", {}).get("hits", []))
            if len(more) < size:
                break
            options["search_after"] = hits[-1]["sort"]
        return hits, count

    def _search(self, query: Json, **options: Any) -> Json:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise DeadlineExceeded
        body = {
            "query": {"constant_score": {"filter": query}},
            "size": 0,
            "track_total_hits": False,
            "timeout": f"{math.ceil(seconds * 1000)}ms",
            **options,
        }
        ask = partial(
            search_whole,
            self._alias,
            body,
            seconds=seconds + _GRACE_SECONDS,
            cancel_after_time_interval=f"{math.ceil(seconds) + 2 * _GRACE_SECONDS}s",
            filter_path=_PARTS_READ,
        )
        try:
            with unless_just_failed(self._alias):
                try:
                    answer = ask()
                except (LostIndex, Partial):
                    # The alias may have moved, or a node gone, under this very search.
                    answer = ask()
        except ClusterError as error:
            if error.args:
                _log.error("The search cluster failed: %s", error)
            raise
        if answer["timed_out"]:
            raise DeadlineExceeded
        return answer


def _suppressed(hidden: Hidden, *, is_lagging: bool) -> list[Json]:
    places = set()
    for row in (
        Suppression.objects.filter(kind=Suppression.Kind.URL) if hidden.hosts_in_part else ()
    ):
        origin = row.host_name or "", row.port
        places.add(place(*origin, row.directory, row.name, row.query))
        places |= {place(*origin, row.folder)} if row.folder else set()
    ids = {"host_id": hidden.hosts, "file_id": hidden.files, "id": hidden.observations}
    if is_lagging and hidden.files:
        # The index may not know yet that a row has one of these contents.
        holders = Observation.objects.filter(AnyId(F("file_id"), hidden.files))
        ids["id"] = [*hidden.observations, *holders.values_list("id", flat=True)[: MOST_TERMS + 1]]
    return [among("places", places), *(among(field, values) for field, values in ids.items())]


def _cursor(sort: str, value: int, row_id: int) -> Cursor:
    return Cursor(sort, None if value == _UNKNOWN[not sort.startswith("-")] else value, row_id)


def _count(answer: Json) -> Count:
    total = answer["hits"]["total"]
    is_exact = total["relation"] == "eq" and total["value"] <= base.MAX_COUNT
    return Count.capped(total["value"] if is_exact else None)


def _sample(query: Json, scale: int) -> Json:
    return every([query, {"range": {"lot": {"lt": LOTS // scale}}}]) if scale > 1 else query


def _values(field: str, most: int) -> Json:
    return {"terms": {"field": field, "size": most}}


def _counted(part: Json) -> Counter[Any]:
    return Counter({bucket["key"]: bucket["doc_count"] for bucket in part["buckets"]})
