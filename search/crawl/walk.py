"""The first phase of a crawl: follow the listings down from the start.

It then returns to the directories that earlier crawls have read or seen linked, since turning one
listing off leaves those below it open.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from django.conf import settings

from search.crawl.database import StoredFile
from search.crawl.directories import DirectoryReader, Listing
from search.crawl.files import IsDirectory, as_listed
from search.crawl.history import DirectoryHistory, Names
from search.crawl.pool import Stop
from search.crawl.session import CrawlSession
from search.http.responses import FetchError, RedirectRefused
from search.listings.entries import Entry, directory_of
from search.values.hashes import Hashes
from search.values.urls import Url


@dataclass
class Visited:
    """What the walk saw. Paths are relative to the start, and end in a slash."""

    files: set[int] = field(default_factory=set)
    """The hash() of each listed URL, which takes a fraction of the memory that the URL would."""
    unrequested: set[int] = field(default_factory=set)
    """The listed files that were stored without being requested."""
    read: set[bytes] = field(default_factory=set)
    unknown: set[bytes] = field(default_factory=set)
    """Directories that failed or were not entered, so that nothing is known of what is in them."""

    def is_in_unknown_directory(self, path: bytes) -> bool:
        return not self.unknown.isdisjoint(directories_above(path))


def directories_above(path: bytes) -> list[bytes]:
    return [b"", *(path[: i + 1] for i, byte in enumerate(path) if byte == ord("/"))]


class _Route(NamedTuple):
    """How the walk reached a directory."""

    names: Names = ()
    signatures: tuple[int, ...] = ()
    """The signature of each listing above it, for detecting loops."""
    ip: str | None = None
    is_linked: bool = True
    """False if no listing names it now. It is then no gap if the directory is closed."""


class Walk:
    def __init__(self, session: CrawlSession, history: DirectoryHistory) -> None:
        self._session, self._report = session, session.report
        self._directories = DirectoryReader(session.client, session.scope)
        self._history = history
        self._queued_urls: set[Url] = set()
        self._reached: set[Names] = set()
        self.visited = Visited()

    async def run(self) -> None:
        session = self._session
        await self._history.load()
        self._queue_directory(Entry(session.start, b"", True), _Route())
        await session.pool.drain()
        for level in self._history.levels():
            for names, url in level:
                if not self.visited.is_in_unknown_directory(self._path(url)):
                    session.scope.add_origin_of(url)
                    self.enter(url, names)
            await session.pool.drain()

    def enter(self, url: Url, names: Names) -> None:
        """Queue a directory that no listing links to, unless the walk has already reached it."""
        if names in self._reached:
            return
        if self._session.options.excludes(b"/".join(names)):
            self._report.excluded += 1
        else:
            self._queue_directory(Entry(url, names[-1], True), _Route(names, is_linked=False))

    def _path(self, url: Url) -> bytes:
        return self._session.scope.relative_path(directory_of(url))

    def _fail(self, url: Url, cause: object) -> None:
        self._report.failed_directories += 1
        # A server that redirects is up, so the recheck can still request the files one by one.
        if not isinstance(cause, RedirectRefused):
            self.visited.unknown.add(self._path(url))
        self._session.log(f"{url}: missed: {cause}")

    def _queue_directory(self, entry: Entry, route: _Route) -> None:
        url, depth, chosen = entry.url, len(route.names), self._session.options.max_depth
        self._reached.add(route.names)
        if url in self._queued_urls:
            return
        self._queued_urls.add(url)
        if route.is_linked and depth <= max(chosen or 0, settings.MAX_DEPTH):
            self._history.note_linked(route.names, url)
        if chosen is not None and depth > chosen:
            self._report.too_deep += 1
            self.visited.unknown.add(self._path(url))
        elif chosen is None and depth > settings.MAX_DEPTH:
            self._fail(url, f"it is past the limit of {settings.MAX_DEPTH} levels; see --max-depth")
        else:
            # Files go first, so that the queue holds a few listings and not the whole server.
            self._session.pool.add(partial(self._read_directory, entry, route), low_priority=True)

    async def _read_directory(self, entry: Entry, route: _Route) -> None:
        url = entry.url
        try:
            if not await self._session.is_allowed(url):
                self.visited.unknown.add(self._path(url))
                return
            listing = await self._directories.read(url)
            if listing.url != url:
                if listing.url in self._queued_urls:
                    self._history.forget_link(route.names)
                    return
                if not await self._session.is_allowed(listing.url):
                    self.visited.unknown.add(self._path(url))
                    return
                self._queued_urls.add(listing.url)
            if listing.page.is_listing:
                await self._read_pages(listing, route)
            elif _is_file_after_all(listing, route):
                self._history.forget_link(route.names)
                stored = await self._session.db.files_in(url._replace(name=b""))
                above = route._replace(names=route.names[:-1])
                self._queue_file(Entry(url, entry.name), stored.get(url), above)
            else:
                self._note_no_listing(url, listing, route)
        except FetchError as error:
            self._fail(url, error)

    def _note_no_listing(self, url: Url, listing: Listing, route: _Route) -> None:
        if listing.is_closed or listing.is_missing:
            self._history.note_unread(route.names, is_missing=listing.is_missing)
        is_unknown = not self._history.was_read(route.names)
        if not listing.is_closed:
            self._fail(url, listing.failure)
        elif route.is_linked or listing.parse_problem or (is_unknown and not listing.is_missing):
            self._report.closed_directories += 1
            self._report.never_listed += is_unknown
            self._report.doubts += bool(listing.parse_problem)
            cause = (
                listing.failure
                or listing.parse_problem
                or "the server shows a page there, not a listing"
            )
            self._session.log(f"{url}: missed: {cause}")

    async def _read_pages(self, first: Listing, route: _Route) -> None:
        signature = first.signature()
        if signature in route.signatures:
            cycle = route.names[
                len(route.signatures) - 1 - route.signatures[::-1].index(signature) :
            ]
            if await self._directories.is_loop(first, list(cycle)):
                self._session.log(f"{first.url}: skipped: it repeats a directory above it for ever")
                self._history.forget_link(route.names)
                self.visited.unknown.add(self._path(first.url))
                return
        self._report.directories += 1
        self._report.server = self._report.server or first.server
        self.visited.read.add(self._path(first.url))
        self._history.note_read(route.names, first.url)
        route = _Route(route.names, (*route.signatures, signature), first.ip)
        stored: dict[bytes, dict[Url, StoredFile]] = {}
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
                await self._follow(entry, route, stored)

    async def _follow(
        self, entry: Entry, route: _Route, stored: dict[bytes, dict[Url, StoredFile]]
    ) -> None:
        session, url, deepest = self._session, entry.url, self._session.options.max_depth
        names = (*route.names, entry.name)
        if session.skip_if_suppressed(url):
            self.visited.unknown.update([self._path(url)] if entry.is_directory else [])
        elif not session.scope.contains(url):
            self._report.out_of_bounds += 1
            session.log(f"{url}: skipped: it is listed, but lies outside the start URL")
        elif session.is_excluded(url) or (url.query and session.options.excludes(b"/".join(names))):
            self._report.excluded += 1
            self._reached.add(names)
            if url.query or entry.is_directory:
                self.visited.unknown.add(self._path(url))
        elif entry.is_directory:
            self._queue_directory(entry, route._replace(names=names))
        elif deepest is not None and len(route.names) + entry.levels_below > deepest:
            self._report.too_deep += 1
            self.visited.unknown.add(self._path(url._replace(name=b"")))
        else:
            if url.directory not in stored:
                stored[url.directory] = await session.db.files_in(url._replace(name=b""))
            self._queue_file(entry, stored[url.directory].get(url), route)

    def _queue_file(self, entry: Entry, stored: StoredFile | None, route: _Route) -> None:
        if hash(entry.url) not in self.visited.files:
            self.visited.files.add(hash(entry.url))
            self._session.pool.add(partial(self._read_file, entry, stored, route))

    async def _read_file(self, entry: Entry, stored: StoredFile | None, route: _Route) -> None:
        session, record = self._session, as_listed(entry, route.ip)
        try:
            if await session.is_allowed(entry.url):
                if answer := await session.request(entry, stored):
                    record = answer
                else:
                    self.visited.unrequested.add(hash(entry.url))
        except IsDirectory as found:
            self.visited.files.discard(hash(entry.url))
            below = route._replace(names=(*route.names, entry.name))
            self._queue_directory(Entry(found.url, entry.name, True), below)
            return
        except FetchError as error:
            session.note_unread(record, error)
            if record.refusal and stored:
                # Ignore the listed time: a change cannot be confirmed, so keep the stored row.
                record.modified = None
        if entry.md5_is_stated and not (record.is_measured or (stored and stored.is_measured)):
            record.hashes = Hashes(md5=entry.md5)
        if self._report.files == session.options.max_files:
            self._report.refused -= bool(record.refusal)
            raise Stop(f"the budget of {self._report.files:,} files is spent")
        self._report.files += 1
        await session.store(record)


def _is_file_after_all(listing: Listing, route: _Route) -> bool:
    """Whether an entry that was listed like a directory answers like a file."""
    is_plain_answer = listing.url.name and not (listing.failure or listing.url.query)
    return bool(is_plain_answer and route.names and route.is_linked)
