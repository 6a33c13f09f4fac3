"""The second half of a crawl: the files that were listed before, and are not now.

Turning a listing off removes nothing. So each is asked for by its own URL, and is gone only if that
refuses or is missing. Where the walk could not see, nothing is asked and nothing changes.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from search.crawl.access import is_upgrade
from search.crawl.files import IsDirectory, SaysMissing
from search.crawl.index import Listed
from search.crawl.responses import FetchError, Refused
from search.crawl.session import Session
from search.crawl.walk import Coverage
from search.listings.entries import Entry
from search.values.record import HostFacts, Status
from search.values.text import counted


async def recheck(session: Session, coverage: Coverage) -> None:
    report, root = session.report, session.scope.roots[0]
    async for page in session.index.listed_before(root.directory):
        for listed in page:
            url = listed.record.url
            above = _directories_above(session.scope.relative_path(url))
            if _is_ours(session, listed) and not (
                hash(url) in coverage.files
                or session.is_excluded(url)
                or coverage.blind.intersection(above)
            ):
                listing_works = session.scope.contains(url) and bool(coverage.read & {*above[-2:]})
                session.pool.add(partial(_check, session, listed, listing_works))
        await session.pool.drain()

    # The last guard against a false all-clear: the index itself must agree that nothing is left.
    if not (report.files or report.unlisted or report.could_not_look):
        report.unchecked_files = await session.index.count_present(session.scope.roots)
        if report.unchecked_files:
            session.tell(
                f"{session.start}: the index has {counted(report.unchecked_files, 'file')} under "
                "it as present, from an import or another crawl, which this one may not ask for"
            )


def _is_ours(session: Session, listed: Listed) -> bool:
    start, url = session.start, listed.record.url
    is_by_this_start = listed.listing_key == session.listing_key
    if session.scope.contains(url):
        return is_by_this_start or not start.query
    # A server that used to upgrade this crawl to https may have stopped, and kept the files.
    return is_by_this_start and is_upgrade(start, url) and (start.port == 80) == (url.port == 443)


def _directories_above(path: bytes) -> list[bytes]:
    return [b"", *(path[: i + 1] for i, byte in enumerate(path) if byte == ord("/"))]


async def _check(session: Session, listed: Listed, listing_works: bool) -> None:
    before = listed.record
    entry = Entry(before.url, before.url.file_name)
    try:
        if not await session.is_allowed(before.url):
            return
        record = await session.files.probe(entry, listed.version and listed.version.size)
    except (FetchError, IsDirectory) as error:
        if before.status == Status.GONE:
            return
        # Any page can say "not found" during an outage, unless the listings beside it work.
        is_missing = isinstance(error, SaysMissing) and listing_works
        if is_missing or isinstance(error, Refused | IsDirectory):
            session.report.gone += 1
            # It keeps its `last_seen`, which is when it was last there.
            gone = replace(before, status=Status.GONE, facts=HostFacts(), is_sample=False)
            await session.store(gone)
        else:
            session.report.unchecked_files += 1
            session.tell(f"{before.url}: no longer listed, and left as it was: {error}")
        return
    is_same = (record.size, record.modified) == listed.version
    if session.options.hashes and (session.options.rehashes or not is_same):
        with suppress(FetchError, IsDirectory):
            record = await session.files.measure(replace(entry, size=record.size))
    session.report.unlisted += 1
    await session.store(record, is_unlisted=True)
