"""Walking the listings under one URL."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.conf import settings

from search.crawl.directories import DirectoryReader, Listing
from search.crawl.files import FileReader, IsDirectory, Version, as_listed
from search.crawl.http import Client, FetchError
from search.crawl.index import Index
from search.crawl.listing import Entry
from search.crawl.scope import Scope
from search.store.writer import Counts, Writer
from search.values.record import Record
from search.values.sizes import format_size
from search.values.text import counted
from search.values.urls import Url


@dataclass(frozen=True)
class Options:
    hashes: bool = True
    rehashes: bool = False
    max_depth: int | None = None
    connections: int = 8
    obeys_robots: bool = True


@dataclass
class Report:
    """How a crawl is going, and in the end how it went."""

    counts: Counts = field(default_factory=Counts)
    directories: int = 0
    files: int = 0
    hashed_bytes: int = 0
    missed_directories: int = 0
    unread_files: int = 0
    """Indexed with only what the listing says, because reading them failed."""
    robots_skipped: int = 0

    @property
    def is_complete(self) -> bool:
        return not (self.missed_directories or self.unread_files)

    def progress(self) -> str:
        return (
            f"{counted(self.files, 'file')} in "
            f"{counted(self.directories, 'directory', 'directories')}, "
            f"{format_size(self.hashed_bytes)} hashed"
        )

    def __str__(self) -> str:
        gaps = {
            f"{counted(self.missed_directories, 'directory', 'directories')} missed": (
                self.missed_directories
            ),
            f"{counted(self.unread_files, 'file')} not read": self.unread_files,
            f"{self.robots_skipped:,} skipped for robots.txt": self.robots_skipped,
        }
        return "; ".join([f"{self.progress()}: {self.counts}", *filter(gaps.get, gaps)])


@dataclass(frozen=True)
class _Trail:
    """How a directory was reached."""

    depth: int = 0
    ancestors: tuple[tuple[int, Url], ...] = ()
    """A digest of each listing above it, with its URL."""


def crawl(
    start: Url,
    options: Options,
    tell: Callable[[str], None],
    progress: Callable[[Report], None] = lambda report: None,
) -> Report:
    writer = Writer(tell)
    report = Report(writer.counts)

    async def run() -> None:
        async with Index(writer) as index, Client(options.connections) as client:
            await _Crawler(start, options, client, index, report, tell, progress).run()

    asyncio.run(run())
    return report


_Job = Callable[[], Coroutine[Any, Any, None]]


class _Crawler:
    def __init__(
        self,
        start: Url,
        options: Options,
        client: Client,
        index: Index,
        report: Report,
        tell: Callable[[str], None],
        progress: Callable[[Report], None],
    ) -> None:
        self._start, self._options, self._client, self._index = start, options, client, index
        self._report, self._tell, self._progress = report, tell, progress
        self._scope = Scope(start, client, obeys_robots=options.obeys_robots)
        self._directories = DirectoryReader(client, self._scope)
        self._files = FileReader(client, self._scope)
        self._jobs: asyncio.PriorityQueue[tuple[bool, int, _Job]] = asyncio.PriorityQueue()
        self._tickets = itertools.count()
        self._visited: set[Url] = set()
        self._may_skip_files = False

    async def run(self) -> None:
        if self._options.hashes and not self._options.rehashes:
            self._may_skip_files = await self._index.knows_host(self._start)
        self._queue_directory(self._start, _Trail())
        tasks = [asyncio.create_task(self._work()) for _ in range(self._options.connections)]
        tasks.append(asyncio.create_task(self._jobs.join()))
        try:
            # A worker only ever ends by raising.
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _work(self) -> None:
        while True:
            *_, job = await self._jobs.get()
            await job()
            self._jobs.task_done()
            self._progress(self._report)

    def _queue(self, job: _Job, *, is_directory: bool) -> None:
        # Files go first, so that the queue holds a few listings and not the whole server.
        self._jobs.put_nowait((is_directory, next(self._tickets), job))

    def _queue_directory(self, url: Url, trail: _Trail) -> None:
        chosen = self._options.max_depth
        if url in self._visited or (chosen is not None and trail.depth > chosen):
            return
        self._visited.add(url)
        if chosen is None and trail.depth > settings.MAX_DEPTH:
            self._miss(url, f"it is past the limit of {settings.MAX_DEPTH} levels; see --max-depth")
        else:
            self._queue(partial(self._read_directory, url, trail), is_directory=True)

    def _miss(self, url: Url, cause: object) -> None:
        self._report.missed_directories += 1
        self._tell(f"{url}: missed: {cause}")

    async def _is_allowed(self, url: Url) -> bool:
        if await self._scope.robots_allow(url):
            return True
        self._report.robots_skipped += 1
        self._tell(f"{url}: skipped: robots.txt forbids it; see --ignore-robots")
        return False

    async def _read_directory(self, url: Url, trail: _Trail) -> None:
        try:
            if not await self._is_allowed(url):
                return
            listing = await self._directories.read(url)
            if listing.url != url:
                url = listing.url
                if url in self._visited or not await self._is_allowed(url):
                    return
                self._visited.add(url)
        except FetchError as error:
            listing = Listing(url, failure=str(error))
        if not listing.is_listing:
            self._miss(url, listing.failure or "the server shows a page there, not a listing")
            return
        if listing.failure:
            read = f"only its first {len(listing.entries):,} entries were read"
            self._miss(url, f"{listing.failure}; {read}")
        await self._follow(listing, trail)

    async def _follow(self, listing: Listing, trail: _Trail) -> None:
        url, entries, ip, digest = listing.url, listing.entries, listing.ip, listing.digest()
        ancestor = dict(trail.ancestors).get(digest)
        if ancestor and await self._directories.is_loop(listing, ancestor):
            self._tell(f"{url}: skipped: it repeats {ancestor}, so it is a link loop")
            return
        self._report.directories += 1
        below = _Trail(trail.depth + 1, (*trail.ancestors, (digest, url)))
        known = await self._index.hashed_files(url.as_directory()) if self._may_skip_files else {}
        for entry in entries:
            if entry.is_directory:
                self._queue_directory(entry.url, below)
            else:
                job = partial(self._read_file, entry, known.get(entry.url), below, ip)
                self._queue(job, is_directory=False)

    async def _read_file(
        self, entry: Entry, known: Version | None, trail: _Trail, ip: str | None
    ) -> None:
        record = None
        try:
            if await self._is_allowed(entry.url):
                record = await self._inspect(entry, known)
        except IsDirectory as found:
            self._queue_directory(found.url, trail)
            return
        except FetchError as error:
            self._report.unread_files += 1
            self._tell(f"{entry.url}: indexed as listed, but not read: {error}")
        self._report.files += 1
        await self._index.add(record or as_listed(entry, ip))

    async def _inspect(self, entry: Entry, known: Version | None) -> Record | None:
        """None when the listing says enough."""
        if not self._options.hashes:
            is_described = entry.size is not None and entry.size_is_exact and entry.modified
            return None if is_described else await self._files.describe(entry)
        if known:
            record = await self._files.describe(entry)
            if record.size_is_exact and (record.size, record.modified) == known:
                return record
        record = await self._files.measure(entry)
        if record.is_measured:
            self._report.hashed_bytes += record.size or 0
        else:
            limit = format_size(settings.MAX_HASH_BYTES)
            self._tell(f"{entry.url}: indexed without hashes: it is over the limit of {limit}")
        return record
