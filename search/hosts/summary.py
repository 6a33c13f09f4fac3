"""Compute a host's totals and directory tree, and store them for large hosts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import orjson
from django.db.models import F

from search.backends.database import count_matches, matching_rows
from search.db import dialect
from search.db.lookups import AnyId
from search.db.statements import sql
from search.hosts.paths import as_bytes, shown, tree_path
from search.models import Host, HostSummary
from search.query.budget import time_budget
from search.query.conditions import Attribute, Equals, InIds, Term
from search.query.reader import Query
from search.store.outbox import write_transaction
from search.values.record import Status
from search.values.sizes import format_size

LARGE_HOST_FILES = 20_000


class Folder(NamedTuple):
    path: str
    """In the form of `search.hosts.paths`."""
    files: int
    size: int
    """In bytes, of the files whose size is known."""
    files_of_unknown_size: int

    @property
    def name(self) -> str:
        return shown(self.path.split("/")[-2]) + "/"

    @property
    def size_in_words(self) -> str:
        if not self.files_of_unknown_size:
            return format_size(self.size)
        is_unknown = self.files_of_unknown_size == self.files
        return "unknown" if is_unknown else f"over {format_size(self.size)}"


@dataclass(frozen=True)
class Summary:
    directories: list[tuple[str, int, int, int]]
    """The values of a `Folder`, without subfolders, for each directory that has a present file."""
    made: int | None = None
    """When it was stored, or None if it was just computed."""

    def folder(self, path: str) -> tuple[Folder, list[Folder]]:
        """Return the totals of a folder and of each folder in it, subfolders included."""
        children: defaultdict[str, list[tuple[str, int, int, int]]] = defaultdict(list)
        start = len(path)
        for row in self.directories:
            if (directory := row[0]).startswith(path):
                children[directory[: directory.find("/", start) + 1]].append(row)
        folders = [_total(child, children[child]) for child in sorted(children)]
        return _total(path, folders), [folder for folder in folders if folder.path]


def _total(path: str, rows: Sequence[tuple[str, int, int, int]]) -> Folder:
    files, size, unknown = (sum(map(itemgetter(column), rows)) for column in (1, 2, 3))
    return Folder(path, files, size, unknown)


def host_query(host: Host) -> Query:
    itself = InIds(Attribute.HOST_ID, (host.pk,))
    return Query(Term("the host", "is", host.text, itself), is_key_lookup=True)


def files_in(host: Host, path: str) -> Query:
    raw = as_bytes(path)
    is_text = raw == path.encode()
    here = Equals(Attribute.DIRECTORY, path) if is_text else Equals(Attribute.DIRECTORY_BYTES, raw)
    return host_query(host).narrowed([here])


def has_visible_files(host: Host) -> bool:
    """Whether a host has any file that is not suppressed.

    This uses the planner, since PostgreSQL would scan the table for a large host.
    """
    with time_budget():
        return bool(count_matches(host_query(host).explicit, 1))


def summary_of(host: Host) -> Summary:
    stored = HostSummary.objects.filter(host=host).first()
    directories = orjson.loads(stored.directories) if stored else []
    # The first release stored fewer values.
    if stored and all(len(row) == len(Folder._fields) for row in directories[:1]):
        return Summary(directories, stored.made)
    return _compute_summary(host)


def _compute_summary(host: Host) -> Summary:
    rows = matching_rows(host_query(host).condition, "o.id, o.directory_id, o.size")
    # Sizes come from outside, and can add up to more than an integer holds.
    totals = sql(
        "SELECT d.text, d.original, t.files, t.size, t.sized FROM (SELECT directory_id, "
        "count(*) AS files, count(size) AS sized, "
        "sum(CAST(size AS DOUBLE PRECISION)) AS size FROM ({}) r GROUP BY directory_id) t "
        "JOIN search_directory d ON d.id = t.directory_id",
        rows,
    ).fetch()
    return Summary(
        [
            (tree_path(text, original), files, min(int(size or 0), 2**63), files - sized)
            for text, original, files, size, sized in totals
        ]
    )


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
