"""Compute a host's totals and directory tree, and store them for large hosts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import orjson
from django.db.models import F

from search.backends.database import count_matches, matching_rows
from search.db import dialect
from search.db.lookups import AnyId
from search.db.statements import sql
from search.models import Host, HostSummary
from search.query.budget import time_budget
from search.query.conditions import Attribute, Equals, InIds, Term
from search.query.reader import Query
from search.store.outbox import write_transaction
from search.values.record import Status

LARGE_HOST_FILES = 20_000


class Folder(NamedTuple):
    path: str
    files: int
    size: int
    """In bytes, of the files whose size is known."""

    @property
    def name(self) -> str:
        return self.path.split("/")[-2] + "/"


@dataclass(frozen=True)
class Summary:
    directories: list[tuple[str, int, int]]
    """The path, file count and bytes of each directory that has a present file."""
    made: int | None = None
    """When it was stored, or None if it was just computed."""

    def folder(self, path: str) -> tuple[Folder, list[Folder]]:
        """Return the totals of a folder and of each folder in it, subfolders included."""
        children: dict[str, list[int]] = {}
        start = len(path)
        for directory, files, size in self.directories:
            if directory.startswith(path):
                totals = children.setdefault(directory[: directory.find("/", start) + 1], [0, 0])
                totals[0] += files
                totals[1] += size
        whole = Folder(path, *(sum(totals[i] for totals in children.values()) for i in (0, 1)))
        return whole, [Folder(child, *children[child]) for child in sorted(children) if child]


def host_query(host: Host) -> Query:
    itself = InIds(Attribute.HOST_ID, (host.pk,))
    return Query(Term("the host", "is", host.text, itself), is_key_lookup=True)


def files_in(host: Host, path: str) -> Query:
    return host_query(host).narrowed([Equals(Attribute.DIRECTORY, path)])


def has_visible_files(host: Host) -> bool:
    """Whether a host has any file that is not suppressed.

    This uses the planner, since PostgreSQL would scan the table for a large host.
    """
    with time_budget():
        return bool(count_matches(host_query(host).explicit, 1))


def summary_of(host: Host) -> Summary:
    stored = HostSummary.objects.filter(host=host).first()
    return (
        Summary(orjson.loads(stored.directories), stored.made) if stored else _compute_summary(host)
    )


def _compute_summary(host: Host) -> Summary:
    rows = matching_rows(host_query(host).condition, "o.id, o.directory_id, o.size")
    # Sizes come from outside, and can add up to more than an integer holds.
    totals = sql(
        "SELECT d.text, t.files, t.size FROM (SELECT directory_id, count(*) AS files, "
        "sum(CAST(size AS DOUBLE PRECISION)) AS size FROM ({}) r GROUP BY directory_id) t "
        "JOIN search_directory d ON d.id = t.directory_id",
        rows,
    ).fetch()
    return Summary([(path, files, min(int(size or 0), 2**63)) for path, files, size in totals])


def refresh_summaries(host_ids: Iterable[int]) -> None:
    """Store a new summary for each large host, and delete that of any other."""
    # Suppressed files count, since they take as long to read as others.
    is_large = f"SELECT 1 FROM ({{}} LIMIT 1 OFFSET {LARGE_HOST_FILES - 1:d}) f"
    files = "SELECT 1 FROM search_observation o WHERE o.host_id = k.id AND o.status = {}"
    ids = sorted(host_ids)
    found = sql(
        "SELECT k.id FROM ({}) k WHERE EXISTS ({})",
        dialect().id_rows(ids),
        sql(is_large, sql(f"{files} ORDER BY o.first_seen, o.id", Status.PRESENT.value)),
    )
    large = {host_id for (host_id,) in found.fetch()}
    summaries = HostSummary.objects.filter(AnyId(F("host_id"), ids))
    for host_id in sorted(large.union(summaries.values_list("host_id", flat=True))):
        host, stored = Host(pk=host_id), HostSummary.objects.filter(host=host_id)
        # Under the lock, so that a summary cannot replace one that was made after it.
        with write_transaction():
            stored.delete()
            if host_id in large and Host.objects.filter(pk=host_id).exists():
                text = orjson.dumps(_compute_summary(host).directories).decode()
                HostSummary.objects.create(host_id=host_id, directories=text)
