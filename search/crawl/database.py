"""The crawler's database access. It runs on a thread, as Django cannot run in an event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote_from_bytes

from django.db import connections
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from search.backends.database import matching_rows
from search.backends.loading import load_records
from search.db import dialect
from search.db.lookups import AnyId
from search.models import (
    Directory,
    File,
    Host,
    InspectionDetail,
    ListedDirectory,
    Name,
    Observation,
    Scan,
    ScannedFile,
)
from search.models.names import lookup_key, url_name
from search.models.observation import in_directory
from search.query.conditions import Attribute, InIds, all_of, any_of
from search.query.rules import active_rules
from search.store.writer import BATCH_SIZE, Writer
from search.values.record import Record, Refusal, Status
from search.values.times import DAY_SECONDS, now
from search.values.urls import Url

T = TypeVar("T")

_PAGE_SIZE = 2000
RECHECK_GONE_FOR_SECONDS = 30 * DAY_SECONDS


class StoredFile(NamedTuple):
    """What is stored about a listed file, which decides whether it must be requested again."""

    id: int
    size: int | None
    modified: int | None
    modified_is_exact: bool
    is_measured: bool
    is_served: bool
    """True if it is present and its URL has not refused it."""
    inspector: int | None
    """The version of the inspector that has read it."""
    is_too_large: bool
    """True if only its start was read, for the inspector."""

    def has_version(self, size: int | None, modified: int | None) -> bool:
        return (size, modified) == (self.size, self.modified)


class KnownFile(NamedTuple):
    """A stored file that the recheck may have to request."""

    record: Record
    was_read: bool
    listing_key: int | None
    matches_rule: bool
    inspector: int | None


class CrawlDatabase:
    def __init__(self, writer: Writer, scan: Scan) -> None:
        self._writer, self._scan = writer, scan
        self._waiting: list[Record] = []
        self._directories: dict[int, ListedDirectory] = {}
        self._thread = ThreadPoolExecutor(1, "database")
        self._abandoned: list[asyncio.Future[Any]] = []
        self._host_id: int | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        """Store what was found, even if the crawl was interrupted."""
        try:
            await self.save()
            await self.run(self._writer.finish)
            # If one of these failed, its records are not stored, and nobody has been told.
            await asyncio.gather(*self._abandoned)
        finally:
            await self.run(connections.close_all)
            # After another error, asyncio would log theirs as unhandled.
            await asyncio.gather(*self._abandoned, return_exceptions=True)
            self._thread.shutdown()

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        call = asyncio.wrap_future(self._thread.submit(function, *arguments))
        try:
            # Shielded, since cancelling a write that has not started would drop its records.
            return await asyncio.shield(call)
        except asyncio.CancelledError:
            self._abandoned.append(call)
            raise

    async def add(self, record: Record) -> None:
        self._waiting.append(record)
        if len(self._waiting) >= BATCH_SIZE:
            await self.save()

    async def save(self) -> None:
        records, self._waiting = self._waiting, []
        directories, self._directories = self._directories, {}
        await self.run(self._write, records, list(directories.values()))

    def _write(self, records: list[Record], directories: list[ListedDirectory]) -> None:
        ListedDirectory.objects.bulk_create(
            directories,
            batch_size=_PAGE_SIZE,
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["url", "last_listed", "was_read", "missing_since"],
        )
        self._writer.write(records)

    def remember(self, directory: ListedDirectory) -> None:
        directory.pk = None  # The upsert finds the stored row by its key.
        self._directories[directory.key] = directory

    async def directories_under(self, root: Url, listing_key: int) -> list[ListedDirectory]:
        """Return the directories under `root` that earlier crawls saw, on any scheme and port."""
        rows = ListedDirectory.objects.filter(host_name=root.host, listing_key=listing_key)
        return await self.run(list, rows.filter(path__startswith=quote_from_bytes(root.directory)))

    async def look_up_host(self, name: str) -> None:
        """Find the host's id, which the queries below need. For a new host they return nothing."""
        await self.save()
        self._host_id = await self.run(
            Host.objects.filter(name=name).values_list("id", flat=True).first
        )

    async def files_in(self, directory: Url) -> dict[Url, StoredFile]:
        return await self.run(self._files_in, directory) if self._host_id else {}

    def _files_in(self, directory: Url) -> dict[Url, StoredFile]:
        # This runs for every directory, so it uses plain index lookups rather than the ORM.
        select = dialect().select
        keys = [(lookup_key(directory.directory),)]
        folders = select(Directory._meta.db_table, ["id"], ["key"], keys)
        columns = ["is_https", "port", "status", "refusal", "name_id", "query_string"]
        columns += ["file_id", "own_labels"]
        rows = select(
            Observation._meta.db_table,
            [*columns, *StoredFile._fields[:-3]],
            ["host_id", "directory_id"],
            [(self._host_id, folder_id) for (folder_id,) in folders],
        )
        origin = (directory.scheme == "https", directory.port)
        rows = [row[2:] for row in rows if row[:2] == origin and row[2] != Status.REPLACED]
        stored = select(
            Name._meta.db_table, ["id", "text", "original"], ["id"], list({r[2:3] for r in rows})
        )
        names = {name_id: url_name(text, original) for name_id, text, original in stored}
        files = select(
            File._meta.db_table, ["id", "inspector"], ["id"], [r[4:5] for r in rows if r[4]]
        )
        of_file, own = dict(map(tuple, files)), _own_inspectors([r[6] for r in rows if r[5]])
        found = {}
        for status, refusal, name_id, query, file_id, _, *values in rows:
            inspector = own.get(values[0]) or of_file.get(file_id)
            found[directory._replace(name=names[name_id], query=query)] = StoredFile._make(
                [*values, status == Status.PRESENT and not refusal, inspector, values[0] in own]
            )
        return found

    async def known_file(self, url: Url) -> KnownFile | None:
        stored = (await self.files_in(url._replace(name=b"", query=""))).get(url)
        return next(iter(await self.run(_load, [stored.id], set())), None) if stored else None

    async def known_files(self, directory: bytes) -> AsyncIterator[list[KnownFile]]:
        """Yield pages of the files to recheck under a directory, on any scheme and port."""
        if not self._host_id:
            return
        ids, matching = await self.run(self._ids_to_recheck, directory)
        for start in range(0, len(ids), _PAGE_SIZE):
            page = await self.run(_load, ids[start : start + _PAGE_SIZE], matching)
            yield [known for known in page if known.record.url.directory.startswith(directory)]

    def _ids_to_recheck(self, directory: bytes) -> tuple[list[int], set[int]]:
        """Return the ids of the files to recheck, and of the host's files that a rule matches."""
        rules = any_of(each.counted for each in active_rules().conditions.values())
        host_query = InIds(Attribute.HOST_ID, (self._host_id or 0,))
        matching = {row_id for (row_id,) in matching_rows(all_of([host_query, rules])).fetch()}
        by_rule = Q(AnyId(F("id"), sorted(matching)))
        # A firewall that refuses everything for a day looks like a fix, so gone is not final.
        may_exist = Q(status=Status.PRESENT) | Q(last_seen__gt=now() - RECHECK_GONE_FOR_SECONDS)
        # A file that is denied may well still exist, and the denial may be lifted at any time.
        may_exist |= by_rule & Q(refusal__in=[Refusal.LISTED, Refusal.DENIED])
        seen = ScannedFile.objects.filter(target=self._scan.target_id, observation=OuterRef("pk"))
        may_exist |= Q(Exists(seen.filter(start_key=self._scan.start_key)))
        rows = self._under(directory).exclude(status=Status.REPLACED)
        rows = rows.filter(by_rule | Q(listing_key__isnull=False), may_exist)
        return list(rows.order_by("id").values_list("id", flat=True)), matching

    async def count_served(self, roots: list[Url]) -> int:
        await self.save()
        origins = Q(*(Q(is_https=r.scheme == "https", port=r.port) for r in roots), _connector=Q.OR)
        rows = self._under(roots[0].directory).filter(origins, status=Status.PRESENT, refusal=None)
        return await self.run(rows.count) if self._host_id else 0

    def _under(self, directory: bytes) -> QuerySet[Observation]:
        return Observation.objects.filter(in_directory(directory), host=self._host_id)


def _own_inspectors(ids: list[int]) -> dict[int, int]:
    """Map observations that were too large to hash to the inspector that read their start."""
    details = InspectionDetail.objects.filter(AnyId(F("observation_id"), ids))
    return dict(details.values_list("observation_id", "inspector")) if ids else {}


def _load(ids: list[int], matching: set[int]) -> list[KnownFile]:
    records = load_records(ids)
    rows = Observation.objects.filter(id__in=records).order_by("id")
    own = _own_inspectors([row_id for row_id, record in records.items() if record.own_labels])
    return [
        KnownFile(
            records[row_id],
            is_measured or row_id in own,
            key,
            row_id in matching,
            own.get(row_id) or records[row_id].inspector,
        )
        for row_id, is_measured, key in rows.values_list("id", "is_measured", "listing_key")
    ]
