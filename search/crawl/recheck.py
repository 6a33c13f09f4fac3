"""The second phase of a crawl: request the files whose state the listings did not settle.

Turning a listing off does not remove its files, and a listed file may be refused. So these are
requested by their own URLs:

- the paths that the operator has named;
- files that were listed before, and are not now, unless the walk could not see their directory;
- files that a rule matches, whether they were listed just now or, for a target, imported.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from search.crawl.database import KnownFile
from search.crawl.files import IsDirectory, Soft404, UnexpectedPage, refusal_in
from search.crawl.session import CrawlSession
from search.crawl.walk import Walk, directories_above
from search.http.responses import FetchError, Refused
from search.listings.entries import Entry
from search.values.record import HostFacts, Record, Refusal, Status
from search.values.text import counted
from search.values.urls import Url

# After this many, the server is assumed to be down for directories whose listings failed too.
_MAX_FAILURES_IN_A_ROW = 10


class Recheck:
    def __init__(self, session: CrawlSession, walk: Walk) -> None:
        self._session, self._report = session, session.report
        self._walk, self._visited = walk, walk.visited
        self._named: set[Url] = set()
        self._failures_in_a_row = 0

    async def run(self) -> None:
        session, report = self._session, self._report
        for url in session.options.named_paths:
            session.pool.add(partial(self._request_named, url))
        await session.pool.drain()
        async for page in session.db.known_files(session.scope.roots[0].directory):
            for known in page:
                self._queue(known)
            await session.pool.drain()

        # Before reporting that nothing is exposed, make sure that the database agrees.
        if not (report.files - report.refused or report.unlisted or report.could_not_look):
            report.unchecked_files = await session.db.count_served(session.scope.roots)
            if report.unchecked_files:
                session.log(
                    f"{session.start}: the index has {counted(report.unchecked_files, 'file')} "
                    "under it as present, from an import or another crawl, which this one may not "
                    "ask for"
                )

    def _queue(self, known: KnownFile) -> None:
        session, url = self._session, known.record.url
        if url in self._named or session.is_excluded(url):
            return
        if hash(url) in self._visited.files:
            if known.matches_rule and hash(url) in self._visited.unrequested:
                session.pool.add(partial(self._request_listed, known.record))
        elif known.listing_key is not None:
            if session.is_responsible_for(url, known.listing_key) and not self._is_unknown(url):
                session.pool.add(partial(self._request_unlisted, url, known))
        elif session.options.asks_for_imported and session.scope.contains(url):
            deepest = session.options.max_depth
            if deepest is None or session.scope.relative_path(url).count(b"/") <= deepest:
                session.pool.add(partial(self._request_unlisted, url, known))

    def _is_unknown(self, url: Url) -> bool:
        return self._visited.is_in_unknown_directory(self._session.scope.relative_path(url))

    async def _request_named(self, url: Url) -> None:
        session = self._session
        if (upgraded := session.scope.roots[-1])[:3] != url[:3]:
            url = url._replace(scheme=upgraded.scheme, port=upgraded.port)
        self._named.add(url)
        if not (url.name or url.query):
            self._enter(url)
        elif session.is_excluded(url):
            self._report.excluded += 1
            session.log(f"{url}: skipped: the target names it, but also excludes it")
        elif hash(url) not in self._visited.files:
            await self._request_unlisted(url, await session.db.known_file(url))
        elif hash(url) in self._visited.unrequested and (known := await session.db.known_file(url)):
            await self._request_listed(known.record)

    def _enter(self, url: Url) -> None:
        path = self._session.scope.relative_path(url.as_directory())
        self._walk.enter(url, tuple(path.split(b"/")[:-1]))

    async def _request_listed(self, record: Record) -> None:
        """Request a listed file to see whether it is refused. The walk has stored all the rest."""
        entry = Entry(record.url, record.url.file_name, False, record.size, record.size_is_exact)
        try:
            await self._session.files.describe(entry, trusts_head=False)
        except IsDirectory:
            pass
        except FetchError as error:
            record = _unchanged(record)
            self._session.note_unread(record, error)
            await self._session.store(record)

    async def _request_unlisted(self, url: Url, known: KnownFile | None) -> None:
        session, entry = self._session, Entry(url, url.file_name)
        before = known.record if known else None
        was_read = known and known.was_read and not session.needs_inspection(known.inspector)
        hashed = (before.size, before.modified) if before and was_read else None
        try:
            if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW and self._is_unknown(url):
                raise FetchError("it was not asked for, since the server keeps failing")
            if not await session.is_allowed(url):
                return
            is_plain = known is not None and _is_served(known.record) and not known.matches_rule
            record = await session.files.probe(entry, before, trusts_head=is_plain)
        except (FetchError, IsDirectory) as error:
            await self._handle_failure(url, known, error)
            return
        self._failures_in_a_row = 0
        is_same = (record.size, record.modified) == hashed
        if session.options.hashes and (session.options.rehashes or not is_same):
            with suppress(FetchError, IsDirectory):
                record = await session.files.measure(replace(entry, size=record.size))
        self._report.unlisted += 1
        await session.store(record, is_unlisted=True)

    async def _handle_failure(
        self, url: Url, known: KnownFile | None, error: FetchError | IsDirectory
    ) -> None:
        session = self._session
        if isinstance(error, IsDirectory) and not url.query and session.scope.contains(error.url):
            self._enter(error.url)
        # Any page can say "not found" during an outage, unless the listings beside it work.
        beside = directories_above(session.scope.relative_path(url))[-2:]
        listing_works = session.scope.contains(url) and not self._visited.read.isdisjoint(beside)
        was_gone = known is not None and known.record.status == Status.GONE
        if isinstance(error, Refused | IsDirectory) or (
            isinstance(error, Soft404) and (listing_works or was_gone)
        ):
            self._failures_in_a_row = 0
            if known:
                self._report.gone += not was_gone
                await session.db.add(_as_gone(known, refusal_in(error)))
            return
        self._failures_in_a_row += 1
        if not (was_gone and isinstance(error, UnexpectedPage)):
            self._report.unchecked_files += 1
            session.log(f"{url}: not listed, and left as it was: {error}")


def _is_served(record: Record) -> bool:
    return record.status == Status.PRESENT and not record.refusal


def _unchanged(record: Record) -> Record:
    """Prepare a stored record to be written back, without changing its host or `last_seen`."""
    return replace(record, facts=HostFacts(), is_sample=False)


def _as_gone(known: KnownFile, refusal: Refusal) -> Record:
    if refusal == Refusal.DENIED and known.listing_key is None:
        # It came from an import and was never in a listing, so it does not count as unlisted.
        refusal = Refusal.LISTED
    return replace(_unchanged(known.record), status=Status.GONE, refusal=refusal, is_answer=True)
