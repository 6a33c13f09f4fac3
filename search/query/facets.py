"""What a result set looks like: its commonest values, and when it was seen."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings
from django.db.models import F

from search.database import engine
from search.database.common import OutOfTime
from search.database.lookups import AnyId
from search.database.statements import sql
from search.models import Host, MediaType
from search.query.errors import TooSlow
from search.query.exposures import exposures_of
from search.query.indexes import ID
from search.query.paging import check_sort
from search.query.plan import Plan
from search.query.reader import Query
from search.query.strategies import some_ids
from search.query.timeline import Bar, timeline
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
    """For the `with` and `without` parameters."""
    files: int


@dataclass(frozen=True)
class Facets:
    buckets: dict[str, list[Bucket]]
    distinct: dict[str, int]
    """How many values each has among the rows examined. Only the commonest have a bucket."""
    time_field: str
    timeline: list[Bar]
    examined: int
    is_sample: bool
    """The counts are then estimates, and a rare value may be missing."""


def facets(query: Query, sort: str = "") -> Facets:
    time_field = check_sort(sort).lstrip("-").replace("size", "first_seen")
    with facet_budget():
        return _facets(query, time_field)


@contextmanager
def facet_budget() -> Iterator[None]:
    try:
        with engine().deadline(time.monotonic() + settings.FACET_SECONDS, is_planned=True):
            yield
    except OutOfTime:
        raise TooSlow(settings.FACET_SECONDS, "FILESEARCH_FACET_SECONDS") from None


def _facets(query: Query, time_field: str) -> Facets:
    ids, scale = some_ids(Plan(query.condition))
    rows = sql(
        f"SELECT host_id, extension, media_type_id, {time_field} "
        "FROM search_observation o WHERE {}",
        engine().found_by(ID, ids),
    ).fetch()
    hosts, extensions, media_types = (Counter(row[i] for row in rows) for i in range(3))
    counts: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in TITLES}
    for rules in exposures_of(ids).values():
        counts["exposure"].update((rule.title, f"exposure:{rule.name}") for rule in rules)
    _count_places(hosts, counts)
    for extension in filter(None, extensions):
        counts["extension"][extension, f"extension:.{extension}"] = extensions[extension]
    for type_id, name in MediaType.objects.filter(_among(media_types)).values_list("id", "name"):
        counts["mime"][name, f"mime:{name}"] = media_types[type_id]
    return Facets(
        {name: _commonest(found, scale, name == "exposure") for name, found in counts.items()},
        {name: len(found) for name, found in counts.items()},
        time_field,
        timeline([row[3] for row in rows if row[3] is not None], scale),
        len(rows),
        scale > 1,
    )


def _among(ids: Iterable[int | None]) -> AnyId:
    return AnyId(F("id"), list(filter(None, ids)))


def _count_places(hosts: Counter[int], counts: dict[str, Counter[tuple[str, str]]]) -> None:
    columns = ("id", "name", "text", "country_code", "asn", "organization")
    networks: dict[int, str] = {}
    for host_id, name, text, code, asn, owner in Host.objects.filter(_among(hosts)).values_list(
        *columns
    ):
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


def _commonest(counts: Counter[tuple[str, str]], scale: int, keeps_all: bool) -> list[Bucket]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    shown = ranked if keeps_all else ranked[:_VALUES_SHOWN]
    return [Bucket(label, term, files * scale) for (label, term), files in shown]
