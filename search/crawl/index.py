"""The crawler's reads and writes. They get a thread, as Django cannot run in an event loop."""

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
    Host,
    ListedDirectory,
    Name,
    Observation,
    Rule,
    Scan,
    ScannedFile,
)
from search.models.names import lookup_key, url_name
from search.models.observation import in_directory
from search.query.conditions import Attribute, InIds, all_of, any_of
from search.query.rules import rule_condition
from search.store.writer import BATCH_SIZE, Writer
from search.values.record import Record, Refusal, Status
from search.values.times import DAY_SECONDS, now
from search.values.urls import Url

T = TypeVar("T")

_PAGE_SIZE = 2000
DOUBT_GONE_FOR_SECONDS = 30 * DAY_SECONDS


class Stored(NamedTuple):
    """What the index has for a URL, which decides how much a crawl must ask about it."""

    id: int
    size: int | None
    modified: int | None
    modified_is_exact: bool
    is_measured: bool
    is_served: bool
    """It is present, and its URL has not refused it."""

    def has_version(self, size: int | None, modified: int | None) -> bool:
        return (size, modified) == (self.size, self.modified)


class Known(NamedTuple):
    """A file in the index that a crawl may have to ask for."""

    record: Record
    is_measured: bool
    listing_key: int | None
    matches_rule: bool


class Index:
    def __init__(self, writer: Writer, scan: Scan) -> None:
        self._writer, self._scan = writer, scan
        self._waiting: list[Record] = []
        self._directories: dict[int, ListedDirectory] = {}
        self._thread = ThreadPoolExecutor(1, "database")
        self._host_id: int | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        """What was found is stored, also when the crawl was interrupted."""
        try:
            await self.save()
            await self.run(self._writer.finish)
        finally:
            await self.run(connections.close_all)
            self._thread.shutdown()

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        # Shielded, since cancelling a write that has not started would drop its records.
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(function, *arguments)))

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
        directory.pk = None  # Its key finds the stored row.
        self._directories[directory.key] = directory

    async def directories_under(self, root: Url, listing_key: int) -> list[ListedDirectory]:
        """Those that earlier crawls have read, on any scheme and port."""
        rows = ListedDirectory.objects.filter(host_name=root.host, listing_key=listing_key)
        return await self.run(list, rows.filter(path__startswith=quote_from_bytes(root.directory)))

    async def look_up_host(self, name: str) -> None:
        """Call this before asking about files. Of a host that is new, nothing more is asked."""
        await self.save()
        self._host_id = await self.run(
            Host.objects.filter(name=name).values_list("id", flat=True).first
        )

    async def files_in(self, directory: Url) -> dict[Url, Stored]:
        return await self.run(self._files_in, directory) if self._host_id else {}

    def _files_in(self, directory: Url) -> dict[Url, Stored]:
        # Asked for every directory of a crawl, so these go straight to the indexes.
        select = dialect().select
        keys = [(lookup_key(directory.directory),)]
        folders = select(Directory._meta.db_table, ["id"], ["key"], keys)
        columns = ["is_https", "port", "status", "refusal", "name_id", "query_string"]
        rows = select(
            Observation._meta.db_table,
            [*columns, *Stored._fields[:-1]],
            ["host_id", "directory_id"],
            [(self._host_id, folder_id) for (folder_id,) in folders],
        )
        origin = (directory.scheme == "https", directory.port)
        rows = [row[2:] for row in rows if row[:2] == origin and row[2] != Status.REPLACED]
        stored = select(
            Name._meta.db_table, ["id", "text", "original"], ["id"], list({r[2:3] for r in rows})
        )
        names = {name_id: url_name(text, original) for name_id, text, original in stored}
        return {
            directory._replace(name=names[name_id], query=query): Stored._make(
                [*values, status == Status.PRESENT and not refusal]
            )
            for status, refusal, name_id, query, *values in rows
        }

    async def known_file(self, url: Url) -> Known | None:
        stored = (await self.files_in(url._replace(name=b"", query=""))).get(url)
        return next(iter(await self.run(_load, [stored.id], set())), None) if stored else None

    async def known_files(self, directory: bytes) -> AsyncIterator[list[Known]]:
        """Those under a directory of the host, on any scheme and port, a page at a time."""
        if not self._host_id:
            return
        ids, matching = await self.run(self._worth_asking_for, directory)
        for start in range(0, len(ids), _PAGE_SIZE):
            page = await self.run(_load, ids[start : start + _PAGE_SIZE], matching)
            yield [known for known in page if known.record.url.directory.startswith(directory)]

    def _worth_asking_for(self, directory: bytes) -> tuple[list[int], set[int]]:
        """The ids of those files, and of all on the host that some rule matches."""
        rules = any_of(map(rule_condition, Rule.objects.filter(is_enabled=True)))
        host_query = InIds(Attribute.HOST_ID, (self._host_id or 0,))
        matching = {row_id for (row_id,) in matching_rows(all_of([host_query, rules])).fetch()}
        by_rule = Q(AnyId(F("id"), sorted(matching)))
        # A firewall that refuses everything for a day looks like a fix, so that is not final.
        in_doubt = Q(status=Status.PRESENT) | Q(last_seen__gt=now() - DOUBT_GONE_FOR_SECONDS)
        # A file that is denied may well still exist, and the denial may be lifted at any time.
        in_doubt |= by_rule & Q(refusal__in=[Refusal.LISTED, Refusal.DENIED])
        seen = ScannedFile.objects.filter(target=self._scan.target_id, observation=OuterRef("pk"))
        in_doubt |= Q(Exists(seen.filter(start_key=self._scan.start_key)))
        rows = self._under(directory).exclude(status=Status.REPLACED)
        rows = rows.filter(by_rule | Q(listing_key__isnull=False), in_doubt)
        return list(rows.order_by("id").values_list("id", flat=True)), matching

    async def count_served(self, roots: list[Url]) -> int:
        await self.save()
        origins = Q(*(Q(is_https=r.scheme == "https", port=r.port) for r in roots), _connector=Q.OR)
        rows = self._under(roots[0].directory).filter(origins, status=Status.PRESENT, refusal=None)
        return await self.run(rows.count) if self._host_id else 0

    def _under(self, directory: bytes) -> QuerySet[Observation]:
        return Observation.objects.filter(in_directory(directory), host=self._host_id)


def _load(ids: list[int], matching: set[int]) -> list[Known]:
    records = load_records(ids)
    rows = Observation.objects.filter(id__in=records).order_by("id")
    return [
        Known(records[row_id], is_measured, key, row_id in matching)
        for row_id, is_measured, key in rows.values_list("id", "is_measured", "listing_key")
    ]
