"""The crawler's door to the database. Django cannot run in an event loop, so it gets a thread."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

from django.db import connections

from search.crawl.files import Version
from search.models import Observation
from search.models.names import lookup_key
from search.store.writer import BATCH_SIZE, Writer
from search.values.record import Record, Status
from search.values.urls import Url

T = TypeVar("T")

_SAVE_EVERY_SECONDS = 1.0


class Index:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._waiting: list[Record] = []
        self._saved_at = time.monotonic()
        self._thread = ThreadPoolExecutor(1, "database")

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
        is_due = time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS
        if is_due or len(self._waiting) >= BATCH_SIZE:
            await self.save()

    async def save(self) -> None:
        records, self._waiting, self._saved_at = self._waiting, [], time.monotonic()
        await self.run(self._writer.write, records)

    async def knows_host(self, url: Url) -> bool:
        return await self.run(Observation.objects.filter(host__name=url.host).exists)

    async def hashed_files(self, directory: Url) -> dict[Url, Version]:
        return await self.run(_hashed_files, directory)


def _hashed_files(directory: Url) -> dict[Url, Version]:
    rows = Observation.objects.filter(
        host__name=directory.host,
        directory__key=lookup_key(directory.directory),
        is_https=directory.scheme == "https",
        port=directory.port,
        status=Status.PRESENT,
        size_is_exact=True,
        is_measured=True,
        file__sha256__isnull=False,
    ).values_list("name__text", "name__original", "query_string", "size", "modified")
    return {
        directory._replace(name=text.encode() if raw is None else bytes(raw), query=query): Version(
            size, modified
        )
        for text, raw, query, size, modified in rows.iterator()
        if size is not None and modified is not None
    }
