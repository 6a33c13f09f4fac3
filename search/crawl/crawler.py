"""Run one crawl: walk the listings, then recheck the files that they no longer name."""

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from search.crawl.database import CrawlDatabase
from search.crawl.history import DirectoryHistory
from search.crawl.options import CrawlOptions
from search.crawl.pool import Stop, first_of
from search.crawl.recheck import Recheck
from search.crawl.report import CrawlReport
from search.crawl.session import CrawlSession
from search.crawl.walk import Walk
from search.http.client import Client
from search.models import Scan
from search.models.suppression import Suppressed
from search.store.writer import Writer
from search.values.urls import Url

if TYPE_CHECKING:
    from search.crawl.inspecting import CrawlInspector

HEARTBEAT_SECONDS = 1.0


def crawl(
    start: Url,
    options: CrawlOptions,
    scan: Scan,
    writer: Writer,
    report: CrawlReport,
    *,
    log: Callable[[str], None],
    progress: Callable[[CrawlReport], None],
    heartbeat: Callable[[], None],
) -> None:
    """Crawl from `start`, store what is found, and fill in `report`.

    `heartbeat` is called every second, on a thread that can use the database. It may raise `Stop`.
    """

    async def work(session: CrawlSession, history: DirectoryHistory) -> None:
        await session.db.look_up_host(start.host)
        walk = Walk(session, history)
        await walk.run()
        await session.db.look_up_host(start.host)
        await Recheck(session, walk).run()

    async def tick(session: CrawlSession) -> None:
        began, db = time.monotonic(), session.db
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await db.save()
            await db.run(heartbeat)
            session.scope.suppressed = await db.run(Suppressed.load)
            if options.max_seconds and time.monotonic() - began >= options.max_seconds:
                raise Stop(f"the budget of {options.max_seconds:,} seconds is spent")

    database = CrawlDatabase(writer, scan)
    inspector = _inspector_for(database) if options.inspects else None

    async def run() -> None:
        async with database as db, Client(options.access) as client:
            suppressed = await db.run(Suppressed.load)
            session = CrawlSession(
                start, options, client, db, suppressed, report, log, progress, inspector
            )
            history = DirectoryHistory(session)
            try:
                await first_of(work(session, history), tick(session))
            except Stop as reason:
                report.stopped = str(reason)
            finally:
                history.save_unread()

    asyncio.run(run())


def _inspector_for(db: CrawlDatabase) -> "CrawlInspector":
    from search.crawl.inspecting import CrawlInspector  # Other crawls need not load it.

    return CrawlInspector(db)
