"""The first half of a crawl: following the listings down from the start."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from django.conf import settings

from search.crawl.directories import DirectoryReader, Listing
from search.crawl.files import IsDirectory, Version, as_listed
from search.crawl.responses import FetchError
from search.crawl.session import Session, Stop
from search.listings.entries import Entry, directory_of
from search.values.urls import Url


@dataclass
class Coverage:
    """What the walk saw. Paths are from the start, and end in a slash."""

    files: set[int] = field(default_factory=set)
    """The hash() of each listed URL, which takes a fraction of the memory that the URL would."""
    read: set[bytes] = field(default_factory=set)
    blind: set[bytes] = field(default_factory=set)
    """Directories that failed or were not entered, so that nothing is known of what is in them."""


class _Trail(NamedTuple):
    """How a directory was reached."""

    names: tuple[bytes, ...] = ()
    digests: tuple[int, ...] = ()
    """Of each listing above it."""
    ip: str | None = None


class Walk:
    def __init__(self, session: Session) -> None:
        self._session, self._report = session, session.report
        self._directories = DirectoryReader(session.client, session.scope)
        self._visited: set[Url] = set()
        self.coverage = Coverage()

    async def run(self) -> None:
        self._queue_directory(Entry(self._session.start, b"", True), _Trail())
        await self._session.pool.drain()

    def _path(self, url: Url) -> bytes:
        return self._session.scope.relative_path(directory_of(url))

    def _fail(self, url: Url, cause: object) -> None:
        self._report.failed_directories += 1
        self.coverage.blind.add(self._path(url))
        self._session.tell(f"{url}: missed: {cause}")

    def _queue_directory(self, entry: Entry, trail: _Trail) -> None:
        url, depth, chosen = entry.url, len(trail.names), self._session.options.max_depth
        if url in self._visited:
            return
        self._visited.add(url)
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
                    return
                if not await self._session.is_allowed(listing.url):
                    self.coverage.blind.add(self._path(url))
                    return
                self._visited.add(listing.url)
            if listing.page.is_listing:
                await self._read_pages(listing, trail)
            elif not listing.is_closed:
                self._fail(url, listing.failure)
            elif listing.url.name and trail.names and not listing.failure and not url.query:
                # Only its icon made it a directory.
                self._queue_file(
                    Entry(url, entry.name), None, trail._replace(names=trail.names[:-1])
                )
            else:
                self._report.closed_directories += 1
                self._report.doubts += bool(listing.doubt)
                cause = (
                    listing.failure
                    or listing.doubt
                    or "the server shows a page there, not a listing"
                )
                self._session.tell(f"{url}: missed: {cause}")
        except FetchError as error:
            self._fail(url, error)

    async def _read_pages(self, first: Listing, trail: _Trail) -> None:
        digest = first.digest()
        if digest in trail.digests:
            lap = trail.names[len(trail.digests) - 1 - trail.digests[::-1].index(digest) :]
            if await self._directories.is_loop(first, list(lap)):
                self._session.tell(
                    f"{first.url}: skipped: it repeats a directory above it for ever"
                )
                self.coverage.blind.add(self._path(first.url))
                return
        self._report.directories += 1
        self._report.server = self._report.server or first.server
        self.coverage.read.add(self._path(first.url))
        trail = _Trail(trail.names, (*trail.digests, digest), first.ip)
        known: dict[bytes, dict[Url, Version]] = {}
        async for listing in self._directories.pages(first):
            if listing.failure:
                read = (
                    f"; {len(listing.page.entries):,} entries were read" * listing.page.is_listing
                )
                self._fail(listing.url, f"{listing.failure}{read}")
            for entry in listing.page.entries:
                await self._follow(entry, listing, trail, known)

    async def _follow(
        self, entry: Entry, listing: Listing, trail: _Trail, known: dict[bytes, dict[Url, Version]]
    ) -> None:
        session, url = self._session, entry.url
        if session.passes_over(url):
            self.coverage.blind.update([self._path(url)] if entry.is_directory else [])
        elif not session.scope.contains(url):
            self._report.out_of_bounds += 1
            session.tell(f"{url}: skipped: it is listed, but lies outside the start URL")
        elif session.is_excluded(url) or (
            url.query and session.options.excludes(b"/".join([*trail.names, entry.name]))
        ):
            self._report.excluded += 1
            self.coverage.blind.update([self._path(url)] if url.query else [])
        elif entry.is_directory:
            self._queue_directory(entry, trail._replace(names=(*trail.names, entry.name)))
        elif self._is_too_deep(url, listing):
            self._report.too_deep += 1
            self.coverage.blind.add(self._path(url._replace(name=b"")))
        else:
            if url.directory not in known:
                known[url.directory] = await session.index.hashed_files(url._replace(name=b""))
            self._queue_file(entry, known[url.directory].get(url), trail)

    def _is_too_deep(self, url: Url, listing: Listing) -> bool:
        """A bucket lists files of every depth on one page."""
        chosen = self._session.options.max_depth
        is_below = url.directory != directory_of(listing.url).directory
        return (
            chosen is not None
            and is_below
            and self._session.scope.relative_path(url).count(b"/") > chosen
        )

    def _queue_file(self, entry: Entry, known: Version | None, trail: _Trail) -> None:
        if hash(entry.url) not in self.coverage.files:
            self.coverage.files.add(hash(entry.url))
            self._session.pool.add(partial(self._read_file, entry, known, trail))

    async def _read_file(self, entry: Entry, known: Version | None, trail: _Trail) -> None:
        session, record = self._session, None
        try:
            if await session.is_allowed(entry.url):
                record = await session.inspect(entry, known)
        except IsDirectory as found:
            self.coverage.files.discard(hash(entry.url))
            below = trail._replace(names=(*trail.names, entry.name))
            self._queue_directory(Entry(found.url, entry.name, True), below)
            return
        except FetchError as error:
            self._report.unread_files += 1
            session.tell(f"{entry.url}: indexed as listed, but not read: {error}")
        if self._report.files == session.options.max_files:
            raise Stop(f"the budget of {self._report.files:,} files is spent")
        self._report.files += 1
        await session.store(record or as_listed(entry, trail.ip))
