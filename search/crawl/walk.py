"""The first half of a crawl: following the listings down from the start.

It then returns to the directories that earlier crawls have read or seen linked, since turning one
listing off leaves those below it open.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from django.conf import settings

from search.crawl.directories import DirectoryReader, Listing
from search.crawl.files import IsDirectory, as_listed
from search.crawl.index import Stored
from search.crawl.memory import DirectoryMemory, Names
from search.crawl.session import CrawlSession, Stop
from search.http.responses import FetchError, RedirectRefused
from search.listings.entries import Entry, directory_of
from search.values.hashes import Hashes
from search.values.urls import Url


@dataclass
class Visited:
    """What the walk saw. Paths are from the start, and end in a slash."""

    files: set[int] = field(default_factory=set)
    """The hash() of each listed URL, which takes a fraction of the memory that the URL would."""
    unasked: set[int] = field(default_factory=set)
    """Those of them that were stored on the listing's word."""
    read: set[bytes] = field(default_factory=set)
    blind: set[bytes] = field(default_factory=set)
    """Directories that failed or were not entered, so that nothing is known of what is in them."""

    def is_blind_to(self, path: bytes) -> bool:
        return not self.blind.isdisjoint(directories_above(path))


def directories_above(path: bytes) -> list[bytes]:
    return [b"", *(path[: i + 1] for i, byte in enumerate(path) if byte == ord("/"))]


class _Trail(NamedTuple):
    """How a directory was reached."""

    names: Names = ()
    digests: tuple[int, ...] = ()
    """Of each listing above it."""
    ip: str | None = None
    is_linked: bool = True
    """False where no listing names it now, so that nothing is missed if it is closed."""


class Walk:
    def __init__(self, session: CrawlSession, memory: DirectoryMemory) -> None:
        self._session, self._report = session, session.report
        self._directories = DirectoryReader(session.client, session.scope)
        self._memory = memory
        self._visited: set[Url] = set()
        self._reached: set[Names] = set()
        self.coverage = Visited()

    async def run(self) -> None:
        session = self._session
        await self._memory.load()
        self._queue_directory(Entry(session.start, b"", True), _Trail())
        await session.pool.drain()
        for level in self._memory.levels():
            for names, url in level:
                if not self.coverage.is_blind_to(self._path(url)):
                    session.scope.add_origin_of(url)
                    self.enter(url, names)
            await session.pool.drain()

    def enter(self, url: Url, names: Names) -> None:
        """Queue a directory that no listing has led to, unless the walk has been there."""
        if names in self._reached:
            return
        if self._session.options.excludes(b"/".join(names)):
            self._report.excluded += 1
        else:
            self._queue_directory(Entry(url, names[-1], True), _Trail(names, is_linked=False))

    def _path(self, url: Url) -> bytes:
        return self._session.scope.relative_path(directory_of(url))

    def _fail(self, url: Url, cause: object) -> None:
        self._report.failed_directories += 1
        # A server that sends visitors elsewhere is up, and can answer for the files one by one.
        if not isinstance(cause, RedirectRefused):
            self.coverage.blind.add(self._path(url))
        self._session.log(f"{url}: missed: {cause}")

    def _queue_directory(self, entry: Entry, trail: _Trail) -> None:
        url, depth, chosen = entry.url, len(trail.names), self._session.options.max_depth
        self._reached.add(trail.names)
        if url in self._visited:
            return
        self._visited.add(url)
        if trail.is_linked and depth <= max(chosen or 0, settings.MAX_DEPTH):
            self._memory.note_linked(trail.names, url)
        if chosen is not None and depth > chosen:
            self._report.too_deep += 1
            self.coverage.blind.add(self._path(url))
        elif chosen is None and depth > settings.MAX_DEPTH:
            self._fail(url, f"it is past the limit of {settings.MAX_DEPTH} levels; see --max-depth")
        else:
            # Files go first, so that the queue holds a few listings and not the whole server.
            self._session.pool.add(partial(self._read_directory, entry, trail), can_wait=True)

    async def _read_directory(self, entry: Entry, trail: _Trail) -> None:
        url = entry.url
        try:
            if not await self._session.is_allowed(url):
                self.coverage.blind.add(self._path(url))
                return
            listing = await self._directories.read(url)
            if listing.url != url:
                if listing.url in self._visited:
                    self._memory.forget_link(trail.names)
                    return
                if not await self._session.is_allowed(listing.url):
                    self.coverage.blind.add(self._path(url))
                    return
                self._visited.add(listing.url)
            if listing.page.is_listing:
                await self._read_pages(listing, trail)
            elif _is_file_after_all(listing, trail):
                self._memory.forget_link(trail.names)
                stored = await self._session.index.files_in(url._replace(name=b""))
                above = trail._replace(names=trail.names[:-1])
                self._queue_file(Entry(url, entry.name), stored.get(url), above)
            else:
                self._note_no_listing(url, listing, trail)
        except FetchError as error:
            self._fail(url, error)

    def _note_no_listing(self, url: Url, listing: Listing, trail: _Trail) -> None:
        if listing.is_closed or listing.is_missing:
            self._memory.note_unread(trail.names, is_missing=listing.is_missing)
        is_unknown = not self._memory.was_read(trail.names)
        if not listing.is_closed:
            self._fail(url, listing.failure)
        elif trail.is_linked or listing.doubt or (is_unknown and not listing.is_missing):
            self._report.closed_directories += 1
            self._report.never_listed += is_unknown
            self._report.doubts += bool(listing.doubt)
            cause = (
                listing.failure or listing.doubt or "the server shows a page there, not a listing"
            )
            self._session.log(f"{url}: missed: {cause}")

    async def _read_pages(self, first: Listing, trail: _Trail) -> None:
        digest = first.digest()
        if digest in trail.digests:
            lap = trail.names[len(trail.digests) - 1 - trail.digests[::-1].index(digest) :]
            if await self._directories.is_loop(first, list(lap)):
                self._session.log(f"{first.url}: skipped: it repeats a directory above it for ever")
                self._memory.forget_link(trail.names)
                self.coverage.blind.add(self._path(first.url))
                return
        self._report.directories += 1
        self._report.server = self._report.server or first.server
        self.coverage.read.add(self._path(first.url))
        self._memory.note_read(trail.names, first.url)
        trail = _Trail(trail.names, (*trail.digests, digest), first.ip)
        stored: dict[bytes, dict[Url, Stored]] = {}
        async for listing in self._directories.pages(first):
            if listing.failure:
                read = (
                    f"; {len(listing.page.entries):,} entries were read" * listing.page.is_listing
                )
                self._fail(listing.url, f"{listing.failure}{read}")
            self._report.unused_rows += len(listing.page.unused_rows)
            for row in listing.page.unused_rows:
                self._session.log(f"{listing.url}: missed: {row}")
            for entry in listing.page.entries:
                await self._follow(entry, trail, stored)

    async def _follow(
        self, entry: Entry, trail: _Trail, stored: dict[bytes, dict[Url, Stored]]
    ) -> None:
        session, url, deepest = self._session, entry.url, self._session.options.max_depth
        names = (*trail.names, entry.name)
        if session.passes_over(url):
            self.coverage.blind.update([self._path(url)] if entry.is_directory else [])
        elif not session.scope.contains(url):
            self._report.out_of_bounds += 1
            session.log(f"{url}: skipped: it is listed, but lies outside the start URL")
        elif session.is_excluded(url) or (url.query and session.options.excludes(b"/".join(names))):
            self._report.excluded += 1
            self._reached.add(names)
            if url.query or entry.is_directory:
                self.coverage.blind.add(self._path(url))
        elif entry.is_directory:
            self._queue_directory(entry, trail._replace(names=names))
        elif deepest is not None and len(trail.names) + entry.levels_below > deepest:
            self._report.too_deep += 1
            self.coverage.blind.add(self._path(url._replace(name=b"")))
        else:
            if url.directory not in stored:
                stored[url.directory] = await session.index.files_in(url._replace(name=b""))
            self._queue_file(entry, stored[url.directory].get(url), trail)

    def _queue_file(self, entry: Entry, stored: Stored | None, trail: _Trail) -> None:
        if hash(entry.url) not in self.coverage.files:
            self.coverage.files.add(hash(entry.url))
            self._session.pool.add(partial(self._read_file, entry, stored, trail))

    async def _read_file(self, entry: Entry, stored: Stored | None, trail: _Trail) -> None:
        session, record = self._session, as_listed(entry, trail.ip)
        try:
            if await session.is_allowed(entry.url):
                if answer := await session.inspect(entry, stored):
                    record = answer
                else:
                    self.coverage.unasked.add(hash(entry.url))
        except IsDirectory as found:
            self.coverage.files.discard(hash(entry.url))
            below = trail._replace(names=(*trail.names, entry.name))
            self._queue_directory(Entry(found.url, entry.name, True), below)
            return
        except FetchError as error:
            session.note_unread(record, error)
            if record.refusal and stored:
                # No edit can be confirmed, and the row must stay the one that was reported.
                record.modified = None
        if entry.md5_is_stated and not (record.is_measured or (stored and stored.is_measured)):
            record.hashes = Hashes(md5=entry.md5)
        if self._report.files == session.options.max_files:
            self._report.refused -= bool(record.refusal)
            raise Stop(f"the budget of {self._report.files:,} files is spent")
        self._report.files += 1
        await session.store(record)


def _is_file_after_all(listing: Listing, trail: _Trail) -> bool:
    """Whether only its row made it a directory, and it answers with something else."""
    is_plain_answer = listing.url.name and not (listing.failure or listing.url.query)
    return bool(is_plain_answer and trail.names and trail.is_linked)
