"""Summarise the matches of a search: their most common values, and a timeline."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F

from search.backends.router import Router
from search.backends.timeline import Bar, timeline
from search.db.lookups import AnyId
from search.models import Host, MediaType, Rule
from search.query.budget import facet_budget
from search.query.paging import check_sort
from search.query.reader import Query
from search.values.countries import country_name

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


def facets(query: Query, sort: str = "") -> Facets:
    """Count a query's facets. The timeline uses the time that the results are sorted by."""
    time_field = check_sort(sort).lstrip("-").replace("size", "first_seen")
    found = Router(query).run(
        lambda search: search.backend.facet_counts(search.condition, time_field), facet_budget()
    )
    counts: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in TITLES}
    for rule in Rule.objects.filter(id__in=found.rules):
        counts["exposure"][rule.title, f"exposure:{rule.name}"] = found.rules[rule.pk]
    _count_by_host(found.hosts, counts)
    for extension, files in found.extensions.items():
        counts["extension"][extension, f"extension:.{extension}"] = files
    media_types = MediaType.objects.filter(AnyId(F("id"), found.media_types))
    for type_id, name in media_types.values_list("id", "name"):
        counts["mime"][name, f"mime:{name}"] = found.media_types[type_id]
    return Facets(
        {
            name: _top_buckets(each, found.scale, name == "exposure")
            for name, each in counts.items()
        },
        {name: len(each) for name, each in counts.items()},
        time_field,
        timeline(found.hours, found.scale),
        found.rows,
        found.scale > 1,
    )


def _count_by_host(hosts: Counter[int], counts: dict[str, Counter[tuple[str, str]]]) -> None:
    """Add the host, country and network facets, which all follow from the hosts."""
    columns = ("id", "name", "text", "country_code", "asn", "organization")
    networks: dict[int, str] = {}
    rows = Host.objects.filter(AnyId(F("id"), hosts)).values_list(*columns)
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
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    shown = ranked if keeps_all else ranked[:_VALUES_SHOWN]
    return [Bucket(label, term, files * scale) for (label, term), files in shown]
