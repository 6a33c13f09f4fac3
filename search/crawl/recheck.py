"""The second half of a crawl: the files that were listed before, and are not now.

Turning a listing off removes nothing. So each is asked for by its own URL, and is gone only if that
refuses or is missing. Where the walk could not see, nothing is asked and nothing changes.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from search.crawl.files import IsDirectory, StandIn
from search.crawl.http import FetchError, RedirectRefused, Refused, is_upgrade
from search.crawl.index import Listed
from search.crawl.session import Session, listing_key
from search.crawl.walk import Coverage
from search.listings.entries import Entry
from search.values.record import HostFacts, Record, Status
from search.values.urls import DEFAULT_PORTS


async def recheck(session: Session, coverage: Coverage) -> None:
    keys = [listing_key(session.start._replace(scheme=scheme)) for scheme in DEFAULT_PORTS]
    async for page in session.index.listed_before(session.scope.roots[0].directory, keys):
        for listed in page:
            url = listed.record.url
            above = _directories_above(session.scope.relative_path(url))
            if _is_ours(session, listed) and not (
                hash(url) in coverage.files
                or session.is_excluded(url)
                or coverage.blind.intersection(above)
            ):
                is_seen_to_work = session.scope.contains(url) and bool(
                    coverage.read & {*above[-2:]}
                )
                session.pool.add(partial(_check, session, listed, is_seen_to_work))
        await session.pool.drain()


def _is_ours(session: Session, listed: Listed) -> bool:
    """A server that used to upgrade this crawl to https may have stopped, and kept the files."""
    start, url = session.start, listed.record.url
    was_upgraded = is_upgrade(start, url) and listed.listing_key == session.listing_key
    has_usual_ports = (start.port == 80) == (url.port == 443)
    return session.scope.contains(url) or (was_upgraded and has_usual_ports)


def _directories_above(path: bytes) -> list[bytes]:
    return [b"", *(path[: i + 1] for i, byte in enumerate(path) if byte == ord("/"))]


async def _check(session: Session, listed: Listed, is_seen_to_work: bool) -> None:
    before = listed.record
    # Only a web page can be mistaken for an error page, and its size then tells them apart.
    entry = Entry(
        before.url, before.url.file_name, size=None if before.mime != "text/html" else before.size
    )
    try:
        if not await session.is_allowed(before.url):
            return
        record = await session.files.describe(entry, insists=True)
    except (FetchError, IsDirectory) as error:
        # A page in the file's place may be a maintenance notice, unless listings beside it work.
        is_replaced = isinstance(error, StandIn | RedirectRefused) and is_seen_to_work
        if isinstance(error, Refused | IsDirectory) or (is_replaced and entry.size is None):
            session.report.gone += 1
            await session.store(_gone(before))
        else:
            session.report.unchecked_files += 1
            session.tell(f"{before.url}: no longer listed, and left as it was: {error}")
        return
    is_same = (record.size, record.modified) == listed.version
    if session.options.hashes and (session.options.rehashes or not is_same):
        with suppress(FetchError, IsDirectory):
            record = await session.files.measure(entry)
    session.report.unlisted += 1
    await session.store(record, is_unlisted=True)


def _gone(before: Record) -> Record:
    """It keeps its `last_seen`, which is when it was last there."""
    return replace(before, status=Status.GONE, facts=HostFacts(), is_sample=False)
