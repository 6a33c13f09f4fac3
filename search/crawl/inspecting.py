"""Inspect the files that a crawl downloads, off the event loop."""

import asyncio
import queue
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor

from search.crawl.database import CrawlDatabase
from search.ecosystems import manifest_at
from search.inspection.inspector import Inspector
from search.inspection.limits import TOO_LARGE, Unreadable
from search.values.inspection import Inspection
from search.values.text import decode
from search.values.urls import Url

_HELD_BYTES = 4 * 2**20
"""A file up to this size is hashed first, so that a known content is not inspected again."""

_MAX_BYTES_AHEAD = 4 * 2**20
_POLL_SECONDS = 0.005
# All crawls of a process share these, which bounds the memory that small archives can take.
_threads = ThreadPoolExecutor(2, "inspector")


class CrawlInspector:
    def __init__(self, db: CrawlDatabase) -> None:
        self._inspector, self._db = Inspector(), db
        self.version = self._inspector.version

    async def read(
        self, url: Url, body: AsyncIterator[bytes], max_bytes: int
    ) -> Inspection | list[bytes]:
        """Return the whole of a small file, or else the inspection of up to `max_bytes` of it."""
        held, size = [], 0
        async for chunk in body:
            held.append(chunk)
            if (size := size + len(chunk)) > min(_HELD_BYTES, max_bytes):
                return await self._inspect_arriving(url, held, body, max_bytes)
        return held

    async def inspect_held(self, url: Url, chunks: list[bytes], sha256: bytes) -> Inspection | None:
        """Return None if the index has judged this content already."""
        kind = manifest_at(decode(url.path))
        if not kind and await self._db.run(self._inspector.has_judged, sha256):
            return None
        cancelled = threading.Event()
        try:
            job = _threads.submit(self._inspector.inspect, chunks, sha256, cancelled.is_set, kind)
            return await asyncio.wrap_future(job)
        finally:
            cancelled.set()

    async def _inspect_arriving(
        self, url: Url, start: list[bytes], rest: AsyncIterator[bytes], max_bytes: int
    ) -> Inspection:
        """Inspect a file while it is downloaded. It may stop before the end of `rest`.

        It gets a thread of its own, since a slow server would keep a shared one waiting.
        """
        pipe: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        cancelled, sent, taken = threading.Event(), 0, 0

        def chunks() -> Iterator[bytes]:
            nonlocal taken
            for chunk in iter(pipe.get, None):
                taken += len(chunk)
                yield chunk
            if sent > max_bytes:
                raise Unreadable(TOO_LARGE)

        thread, kind = ThreadPoolExecutor(1, "inspector"), manifest_at(decode(url.path))
        job = thread.submit(self._inspector.inspect, chunks(), None, cancelled.is_set, kind)
        try:
            pipe.put(b"".join(start))
            sent = sum(map(len, start))
            while sent <= max_bytes and not job.done() and (chunk := await anext(rest, b"")):
                pipe.put(chunk)
                sent += len(chunk)
                while sent - taken > _MAX_BYTES_AHEAD and not job.done():
                    await asyncio.sleep(_POLL_SECONDS)
            pipe.put(None)
            return await asyncio.wrap_future(job)
        finally:
            cancelled.set()
            pipe.put(None)
            thread.shutdown(wait=False)
