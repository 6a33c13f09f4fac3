"""Summarise the matches of a search: their most common values, and a timeline."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain
from typing import Any, NamedTuple

from search.backends.base import Sample
from search.backends.router import Router, Search
from search.backends.sql.rule_matching import rules_matching
from search.backends.timeline import Bar, timeline
from search.db import dialect
from search.db.common import Row
from search.db.statements import Sql, sql
from search.query.budget import facet_budget
from search.query.paging import check_sort
from search.query.reader import Query
from search.values.countries import country_name
from search.values.record import Status
from search.values.times import HOUR_SECONDS

TITLES = {
    "exposure": "Exposure",
    "host": "Host",
    "country": "Country",
    "network": "Network",
    "extension": "Extension",
    "mime": "Media type",
}
_VALUES_SHOWN = 8


class Bucket(NamedTuple):
    label: str
    term: str
    """The query term that selects it, for the `with` and `without` parameters."""
    files: int


@dataclass(frozen=True)
class Facets:
    buckets: dict[str, list[Bucket]]
    distinct: dict[str, int]
    """The number of values of each facet. Only the most common get a bucket."""
    time_field: str
    timeline: list[Bar]
    examined: int
    is_sample: bool
    """If true, the counts are estimates, and a rare value may be missing."""


def facets(query: Query, sort: str = "", router: Router | None = None) -> Facets:
    """Count a query's facets. The timeline uses the time that the results are sorted by.

    Pass the router that has found the query's results, to use what it already knows.
    """
    time_field = check_sort(sort).lstrip("-").replace("size", "first_seen")

    def count(search: Search) -> Facets:
        return _facets_of(search.backend.sample(search.condition), time_field)

    return (router or Router(query)).run(count, facet_budget())


def _facets_of(sample: Sample, time_field: str) -> Facets:
    hosts, extensions, media_types, hours = totals = [Counter[Any]() for _ in range(4)]
    rows = sql(
        f"SELECT host_id, extension, media_type_id, {time_field} - ({time_field} %% {HOUR_SECONDS} "
        f"+ {HOUR_SECONDS}) %% {HOUR_SECONDS}, count(*), max(status) "
        "FROM search_observation o WHERE {} GROUP BY 1, 2, 3, 4",
        dialect().indexed_id_in(Sql("o.id"), sample.ids),
    )
    groups = dialect().fetch_prepared(rows)
    are_present = all(group[-1] == Status.PRESENT for group in groups)
    for host_id, extension, media_type, hour, files, _ in groups:
        hosts[host_id] += files
        extensions[extension] += files
        media_types[media_type] += files
        hours[hour] += files
    for each in totals:
        each.pop(None, None)

    counts: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in TITLES}
    reported = rules_matching(sample.ids, are_present=are_present).values()
    for (title, name), files in Counter((r.title, r.name) for r in chain(*reported)).items():
        counts["exposure"][title, f"exposure:{name}"] = files
    _count_by_host(hosts, counts)
    for extension, files in extensions.items():
        counts["extension"][extension, f"extension:.{extension}"] = files
    for type_id, name in _rows_of("search_mediatype", "name", media_types):
        counts["mime"][name, f"mime:{name}"] = media_types[type_id]
    return Facets(
        {
            name: _top_buckets(each, sample.scale, name == "exposure")
            for name, each in counts.items()
        },
        {name: len(each) for name, each in counts.items()},
        time_field,
        timeline(hours, sample.scale),
        hosts.total(),
        sample.scale > 1,
    )


def _rows_of(table: str, columns: str, ids: Iterable[int]) -> list[Row]:
    has_id = dialect().indexed_id_in(Sql("id"), sorted(ids))
    return dialect().fetch_prepared(sql(f"SELECT id, {columns} FROM {table} WHERE {{}}", has_id))


def _count_by_host(hosts: Counter[int], counts: dict[str, Counter[tuple[str, str]]]) -> None:
    """Add the host, country and network facets, which all follow from the hosts."""
    networks: dict[int, str] = {}
    rows = _rows_of("search_host", "name, text, country_code, asn, organization", hosts)
    for host_id, name, text, code, asn, owner in rows:
        files = hosts[host_id]
        counts["host"][text, f"host:={name}"] = files
        if code:
            counts["country"][country_name(code) or code, f"country:{code}"] += files
        if asn is not None:
            # Sources may spell one network's owner differently.
            label = networks.setdefault(asn, f"{owner or ''} AS{asn}".lstrip())
            counts["network"][label, f"asn:{asn}"] += files
        elif owner:
            counts["network"][owner, f"organization:={owner}"] += files


def _top_buckets(counts: Counter[tuple[str, str]], scale: int, keeps_all: bool) -> list[Bucket]:
    ranks = ((-files, key) for key, files in counts.items())
    shown = nsmallest(len(counts) if keeps_all else _VALUES_SHOWN, ranks)
    return [Bucket(label, term, -rank * scale) for rank, (label, term) in shown]
