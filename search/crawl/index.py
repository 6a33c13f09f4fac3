"""The crawler's door to the database. Django cannot run in an event loop, so it gets a thread."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self, TypeVar

from django.db import connections
from django.db.models import F, Q, QuerySet

from search.crawl.files import Version
from search.database import engine
from search.database.lookups import Like
from search.models import Directory, Host, Name, Observation
from search.models.names import lookup_key, url_name
from search.query.loading import load_records
from search.store.writer import BATCH_SIZE, Writer
from search.values.record import Record, Status
from search.values.text import decode, fold
from search.values.times import DAY_SECONDS, now
from search.values.urls import Url

T = TypeVar("T")

_PAGE_SIZE = 2000
_DOUBT_GONE_FOR_SECONDS = 30 * DAY_SECONDS


class Listed(NamedTuple):
    """A file that an earlier crawl listed."""

    record: Record
    version: Version | None
    listing_key: int | None


class Index:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._waiting: list[Record] = []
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
        await self.run(self._writer.write, records)

    async def look_up_host(self, name: str) -> None:
        """Call this first. Of a host that is new, there is nothing more to ask."""
        self._host_id = await self.run(
            Host.objects.filter(name=name).values_list("id", flat=True).first
        )

    async def hashed_files(self, directory: Url) -> dict[Url, Version]:
        return await self.run(self._hashed_files, directory) if self._host_id else {}

    def _hashed_files(self, directory: Url) -> dict[Url, Version]:
        # Asked for every directory of a crawl, so these go straight to the indexes.
        select = engine().select
        keys = [(lookup_key(directory.directory),)]
        folders = select(Directory._meta.db_table, ["id"], ["key"], keys)
        columns = ["is_https", "port", "status", "is_measured"]
        rows = select(
            Observation._meta.db_table,
            [*columns, "name_id", "query_string", "size", "modified"],
            ["host_id", "directory_id"],
            [(self._host_id, folder_id) for (folder_id,) in folders],
        )
        wanted = (directory.scheme == "https", directory.port, Status.PRESENT, True)
        rows = [row[4:] for row in rows if row[:4] == wanted]
        stored = select(
            Name._meta.db_table, ["id", "text", "original"], ["id"], list({r[:1] for r in rows})
        )
        names = {name_id: url_name(text, original) for name_id, text, original in stored}
        return {
            directory._replace(name=names[name_id], query=query): Version(size, modified)
            for name_id, query, size, modified in rows
        }

    async def listed_before(self, directory: bytes) -> AsyncIterator[list[Listed]]:
        """Those under a directory of the host, on any scheme and port, a page at a time."""
        # A firewall that refuses everything for a day looks like a fix, so that is not final.
        lately_gone = Q(status=Status.GONE, last_seen__gt=now() - _DOUBT_GONE_FOR_SECONDS)
        rows = self._under(directory).filter(Q(status=Status.PRESENT) | lately_gone)
        listed = rows.filter(listing_key__isnull=False).values_list("id", flat=True)
        ids: list[int] = await self.run(list, listed) if self._host_id else []
        for start in range(0, len(ids), _PAGE_SIZE):
            yield await self.run(_listed, directory, ids[start : start + _PAGE_SIZE])

    async def count_present(self, roots: list[Url]) -> int:
        await self.save()
        origins = Q(*(Q(is_https=r.scheme == "https", port=r.port) for r in roots), _connector=Q.OR)
        rows = self._under(roots[0].directory).filter(origins, status=Status.PRESENT)
        return await self.run(rows.count) if self._host_id else 0

    def _under(self, directory: bytes) -> QuerySet[Observation]:
        prefix = Like(F("directory__folded"), (fold(decode(directory)), ""))
        return Observation.objects.filter(prefix, host=self._host_id)


def _listed(directory: bytes, ids: list[int]) -> list[Listed]:
    records = load_records(ids)
    rows = Observation.objects.filter(id__in=records).values_list(
        "id", "is_measured", "listing_key"
    )
    return [
        Listed(record, Version(record.size, record.modified) if is_measured else None, key)
        for row_id, is_measured, key in rows
        if (record := records[row_id]).url.directory.startswith(directory)
    ]
