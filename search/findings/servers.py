"""Which servers a report is about, and what their scans showed them to be.

One host can have several: on different ports, or on different paths behind a proxy.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import Max, QuerySet

from search.findings.advice import Advice, advice_for
from search.listings.entries import directory_of
from search.models import Finding, Scan
from search.monitoring.coverage import recent_scans
from search.values.text import decode, normal
from search.values.urls import DEFAULT_PORTS, Url, parse_url, with_port


class Place(NamedTuple):
    """A directory on a server."""

    host: str
    port: int
    scheme: str
    directory: str

    @classmethod
    def of(cls, url: Url) -> "Place":
        return cls(url.host, url.port, url.scheme, normal(decode(directory_of(url).directory)))

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{with_port(self.host, self.scheme, self.port)}"

    @property
    def has_default_port(self) -> bool:
        return self.port == DEFAULT_PORTS[self.scheme]


class Server(NamedTuple):
    url: str
    """Its origin, or if several servers share that, the URL at which it was scanned."""
    header: str
    """Its `Server` header. Blank if no scan has seen one."""
    seen: int | None
    advice: list[Advice]
    """For its kind, or for every kind if that is not known."""

    @property
    def is_identified(self) -> bool:
        return len(self.advice) == 1


def places_of(findings: QuerySet[Finding]) -> set[Place]:
    columns = ("host__name", "port", "is_https", "directory__text")
    rows = findings.order_by().values_list(*(f"observation__{name}" for name in columns))
    return {
        Place(host, port, "https" if is_https else "http", directory)
        for host, port, is_https, directory in rows.distinct()
    }


def last_scans(host_names: Collection[str]) -> dict[Place, Scan]:
    """Return, for each place on these hosts, the last scan from it that saw a `Server` header."""
    scans = recent_scans().filter(host_name__in=host_names).exclude(server="")
    last_ids = scans.order_by().values("url").annotate(last=Max("id")).values("last")
    last = Scan.objects.filter(id__in=last_ids).only("url", "server", "updated").order_by("id")
    return {Place.of(parse_url(scan.url)): scan for scan in last}


def servers_of(places: Iterable[Place], scans: dict[Place, Scan]) -> list[Server]:
    """Return the servers that answer for some places, each once."""
    on_host: defaultdict[str, dict[Place, Scan]] = defaultdict(dict)
    for start, scan in scans.items():
        on_host[start.host][start] = scan
    starts, servers = set(), {}
    for place in places:
        if closest := _closest_start(place, on_host[place.host]):
            starts.add(closest)
        else:
            servers[place.origin] = Server(f"{place.origin}/", "", None, advice_for(""))

    # Scans that saw two versions of one product saw one server, before and after an upgrade.
    kinds: defaultdict[str, dict[tuple[Advice, ...], Scan]] = defaultdict(dict)
    for start in sorted(starts, key=lambda start: scans[start].pk):
        kinds[start.origin][tuple(advice_for(scans[start].server))] = scans[start]
    for origin, found in kinds.items():
        for advice, scan in found.items():
            url = scan.url if len(found) > 1 else f"{origin}/"
            servers[url] = Server(url, scan.server, scan.updated, list(advice))
    return sorted(servers.values(), key=lambda server: parse_url(server.url)[1:])


def _closest_start(place: Place, scans: dict[Place, Scan]) -> Place | None:
    """Return the start of the scan that says most about a place, of those on its host."""
    starts = [start for start in scans if (start.scheme, start.port) == (place.scheme, place.port)]
    if not starts and place.scheme == "https" and place.has_default_port:
        # A server may have upgraded the scan to https.
        starts = [start for start in scans if start.has_default_port]
    if above := [start for start in starts if place.directory.startswith(start.directory)]:
        return max(above, key=lambda start: len(start.directory))
    return max(starts, key=lambda start: scans[start].pk, default=None)
