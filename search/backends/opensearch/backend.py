"""The search backend for an OpenSearch cluster."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import orjson
from django.conf import settings

from search.backends import base
from search.backends.base import Count, Hits, Sample, SearchBackend, TooFarBehind
from search.backends.opensearch.backlog import backlog, deleted_ids
from search.backends.opensearch.clauses import bool_and, bool_not, compile_query, terms_query
from search.backends.opensearch.client import Json, circuit_breaker, search_all_shards
from search.backends.opensearch.errors import ClusterError, LostIndex, ShardsMissing
from search.backends.opensearch.health import search_alias
from search.backends.opensearch.mapping import MAX_TERMS, SAMPLE_BUCKETS, VERSION
from search.db.common import DeadlineExceeded
from search.query.conditions import All, Attribute, Condition
from search.query.paging import Cursor
from search.query.rules import expand_rules
from search.values.text import counted

_HITS_PER_REQUEST = 10_000
_MAX_SAMPLED_IDS = 20_000
_SHARE_TO_ESTIMATE_FROM = 64
# Time for a healthy node to report that the search timed out.
_GRACE_SECONDS = 1
_UNKNOWN = {True: 2**63 - 1, False: -(2**63)}
"""The sort value that stands for an unknown one, by whether it sorts as the highest."""
_PARTS_READ = "timed_out,_shards,hits.total,hits.hits.sort,hits.hits.fields,aggregations"

_log = logging.getLogger(__name__)


class OpenSearchBackend(SearchBackend):
    name = "search cluster"
    may_lag = True

    def __init__(self) -> None:
        self._counts: dict[Condition, Count] = {}
        """The count of the last search, which its facets need too."""

    @classmethod
    def is_configured(cls) -> bool:
        return bool(settings.OPENSEARCH_NODES)

    @contextmanager
    def session(self, deadline: float) -> Iterator[None]:
        self._deadline, self._alias = deadline, search_alias()
        self.lag_seconds, deleted = backlog()
        if deleted > MAX_TERMS:
            raise TooFarBehind
        self._not_deleted = bool_not([terms_query("id", deleted_ids() if deleted else [])])
        # Compiling queries the database, and one session may ask about the same terms many times.
        self._compile = cache(lambda term: compile_query(term, deadline))
        yield

    def find(
        self, condition: Condition, sort: str, start: Cursor | None, limit: int, with_count: bool
    ) -> Hits:
        hits, count = self._fetch_hits(condition, sort, start, limit, with_count=with_count)
        self._counts = {condition: count} if count else {}
        return Hits([_cursor(sort, *hit["sort"]) for hit in hits], count)

    def count(self, condition: Condition) -> Count:
        return self._count_of(self._query(condition))

    def find_keys(
        self, condition: Condition, key: Attribute, sort: str, limit: int
    ) -> dict[int, int | None]:
        hits, _ = self._fetch_hits(condition, sort, None, limit, docvalue_fields=[key.value])
        return {hit["sort"][1]: hit["fields"][key][0] if "fields" in hit else None for hit in hits}

    def count_by_key(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        query = bool_and([self._query(condition), terms_query(key.value, keys)])
        answer = self._search(query, aggs={"keys": _terms_aggregation(key.value, len(keys))})
        return dict(_bucket_counts(answer["aggregations"]["keys"]))

    def sample(self, condition: Condition) -> Sample:
        query = self._query(condition)
        count = self._counts.get(condition) or self._count_of(query)
        scale = 1 if count.is_exact else self._sample_scale(query)
        # An aggregation lists ids several times as fast as hits do.
        ids = {"ids": _terms_aggregation("id", _MAX_SAMPLED_IDS)}
        while True:
            found = self._search(_sample(query, scale), aggs=ids)["aggregations"]["ids"]
            if not found["sum_other_doc_count"] or scale == SAMPLE_BUCKETS:
                break
            scale *= 2
        return Sample(sorted(_bucket_counts(found)), scale)

    def explain(self, condition: Condition, sort: str) -> Iterator[str]:
        query = self._query(condition)
        # Stopping at the first match is enough to learn whether the cluster would refuse or fail.
        with suppress(DeadlineExceeded):
            self._search(query, terminate_after=1)
        yield f"Index: {self._alias}, with mapping {VERSION}"
        yield f"Lag: {counted(self.lag_seconds, 'second')}"
        yield "Request, which returns ids to load from the database:"
        body = {"query": query, "sort": _sort_keys(sort, is_backward=False)}
        yield from orjson.dumps(body, option=orjson.OPT_INDENT_2).decode().split("\n")

    def _count_of(self, query: Json) -> Count:
        return _count(self._search(query, track_total_hits=base.MAX_COUNT + 1))

    def _sample_scale(self, query: Json) -> int:
        """Return N, to sample one match in N.

        It is a power of two, so that the sample is a whole number of buckets.
        """
        answer = self._search(_sample(query, _SHARE_TO_ESTIMATE_FROM), track_total_hits=True)
        rows = max(base.MAX_COUNT, answer["hits"]["total"]["value"] * _SHARE_TO_ESTIMATE_FROM)
        return min(SAMPLE_BUCKETS, 1 << math.ceil(math.log2(rows / base.SAMPLE_ROWS)))

    def _query(self, condition: Condition) -> Json:
        condition = expand_rules(condition)
        terms = condition.members if isinstance(condition, All) else [condition]
        return bool_and([*map(self._compile, terms), self._not_deleted])

    def _fetch_hits(
        self,
        condition: Condition,
        sort: str,
        start: Cursor | None,
        limit: int,
        *,
        with_count: bool = False,
        **options: Any,
    ) -> tuple[list[Json], Count | None]:
        is_backward = start is not None and start.is_backward
        options |= {"sort": _sort_keys(sort, is_backward=is_backward), "stored_fields": "_none_"}
        if start:
            value = _UNKNOWN[not sort.startswith("-")] if start.value is None else start.value
            options["search_after"] = [value, start.row_id]
        query, hits, count = self._query(condition), list[Json](), None
        while len(hits) < limit:
            size = min(limit - len(hits), _HITS_PER_REQUEST)
            cap = with_count and not hits and base.MAX_COUNT + 1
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
        send = partial(
            search_all_shards,
            self._alias,
            body,
            seconds=seconds + _GRACE_SECONDS,
            cancel_after_time_interval=f"{math.ceil(seconds) + 2 * _GRACE_SECONDS}s",
            filter_path=_PARTS_READ,
        )
        try:
            with circuit_breaker(self._alias):
                try:
                    answer = send()
                except (LostIndex, ShardsMissing):
                    # The alias may have moved, or a node failed, during this search.
                    answer = send()
        except ClusterError as error:
            if error.args:
                _log.error("The search cluster failed: %s", error)
            raise
        if answer["timed_out"]:
            raise DeadlineExceeded
        return answer


def _sort_keys(sort: str, *, is_backward: bool) -> list[Json]:
    field, order = sort.lstrip("-"), "desc" if sort.startswith("-") != is_backward else "asc"
    missing = {} if field.endswith("_seen") else {"missing": "_first" if is_backward else "_last"}
    return [{field: {"order": order, **missing}}, {"id": order}]


def _cursor(sort: str, value: int, row_id: int) -> Cursor:
    return Cursor(sort, None if value == _UNKNOWN[not sort.startswith("-")] else value, row_id)


def _count(answer: Json) -> Count:
    total = answer["hits"]["total"]
    is_exact = total["relation"] == "eq" and total["value"] <= base.MAX_COUNT
    return Count.capped(total["value"] if is_exact else None)


def _sample(query: Json, scale: int) -> Json:
    in_sample = {"range": {"sample_bucket": {"lt": SAMPLE_BUCKETS // scale}}}
    return bool_and([query, in_sample]) if scale > 1 else query


def _terms_aggregation(field: str, size: int) -> Json:
    return {"terms": {"field": field, "size": size}}


def _bucket_counts(part: Json) -> Counter[Any]:
    return Counter({bucket["key"]: bucket["doc_count"] for bucket in part["buckets"]})
