"""Collect all that is known about one content, for its page."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from search.backends.database import matching_rows
from search.backends.suppression import exclude_suppressed
from search.db.statements import Sql, sql
from search.models import File, HashList, Name, Note, Observation, PackageMember
from search.query.budget import time_budget
from search.query.conditions import Attribute, Equals, any_of
from search.query.reader import Query
from search.values.hashes import EMPTY_SHA256, Hashes
from search.values.record import Status
from search.values.versions import Release, version_key

_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Content:
    query: Query
    """Finds all its observations, past ones included."""
    hashes: Hashes
    collisions: list[Hashes]
    """The different contents that share this MD5 or SHA1, if there are several."""
    size: int | None
    places: int
    present: int
    hosts: int
    first_seen: int | None
    last_seen: int | None
    names: list[tuple[str, int]]
    """Its most common names, each with how often it was seen."""
    name_count: int
    packages: list[Release]
    lists: list[HashList]
    notes: list[Note]

    @property
    def is_known(self) -> bool:
        return bool(self.places or self.packages or self.lists or self.notes)


def content_of(kind: str, digest: bytes) -> Content:
    asked = Hashes(**{kind: digest})
    with time_budget():
        seen = exclude_suppressed(Observation.objects.all(), "id")
        holders = File.objects.filter(Exists(seen.filter(file=OuterRef("id"))), **{kind: digest})
        files = [file.hashes for file in holders[:_NAMES_SHOWN]]
        if not files and kind != "sha256":
            own = seen.filter(**{f"own_{kind}": digest}).select_related("file")
            files = [row.hashes for row in own[:1]]
        hashes = files[0] if len(files) == 1 else asked
        # Its SHA256 also finds the places for which no source gave the hash that was asked for.
        known = {kind: digest, "sha256": hashes.sha256}
        either = any_of(Equals(Attribute(k), d) for k, d in known.items() if d)
        query = Query(either, uses_status=True, is_key_lookup=True)
        rows = matching_rows(
            query.condition,
            "o.id, o.host_id, o.name_id, o.size, o.size_is_exact, "
            "o.status, o.first_seen, o.last_seen",
        )
        [(size, places, present, hosts, first_seen, last_seen, name_count)] = sql(
            "SELECT coalesce(max(CASE WHEN size_is_exact THEN size END), max(size)), count(*), "
            "count(CASE WHEN status = {} THEN 1 END), count(DISTINCT host_id), min(first_seen), "
            "max(last_seen), count(DISTINCT name_id) FROM ({}) r",
            Status.PRESENT.value,
            rows,
        ).fetch()
        digests = list(filter(None, hashes))
        lists = HashList.objects.filter(hashes__digest__in=digests).distinct()
        return Content(
            query,
            hashes,
            files if files[1:] else [],
            size,
            places,
            present,
            hosts,
            first_seen,
            last_seen,
            _names(rows),
            name_count,
            _packages(hashes.sha256),
            list(lists),
            list(Note.objects.filter(digest__in=digests).select_related("author").order_by("id")),
        )


def _names(rows: Sql) -> list[tuple[str, int]]:
    commonest = sql(
        "SELECT name_id, count(*) FROM ({}) r GROUP BY name_id ORDER BY 2 DESC, 1 LIMIT {}",
        rows,
        _NAMES_SHOWN,
    ).fetch()
    names = Name.objects.in_bulk([name_id for name_id, _ in commonest])
    return [(names[name_id].text, count) for name_id, count in commonest if name_id in names]


def _packages(sha256: bytes | None) -> list[Release]:
    if sha256 in (None, EMPTY_SHA256):
        return []
    columns = (
        "package_file__package__key",
        "package_file__version",
        "package_file__package__ecosystem",
    )
    releases = set(
        map(Release._make, PackageMember.objects.filter(sha256=sha256).values_list(*columns))
    )
    return sorted(releases, key=lambda release: (release.search_name, version_key(release.version)))
