"""One crawl, from start to end."""

import asyncio
import time
from collections.abc import Callable

from search.crawl.index import Index
from search.crawl.memory import DirectoryMemory
from search.crawl.options import CrawlOptions
from search.crawl.pool import first_of
from search.crawl.recheck import Recheck
from search.crawl.report import CrawlReport
from search.crawl.session import CrawlSession, Stop
from search.crawl.walk import Walk
from search.http.client import Client
from search.models import Scan
from search.models.suppression import Suppressed
from search.store.writer import Writer
from search.values.urls import Url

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
    """`heartbeat` is called every second, where it can use the database. It may raise `Stop`."""

    async def work(session: CrawlSession, memory: DirectoryMemory) -> None:
        await session.index.look_up_host(start.host)
        walk = Walk(session, memory)
        await walk.run()
        await session.index.look_up_host(start.host)
        await Recheck(session, walk).run()

    async def keep_time(session: CrawlSession) -> None:
        began, index = time.monotonic(), session.index
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await index.save()
            await index.run(heartbeat)
            session.scope.suppressed = await index.run(Suppressed.load)
            if options.max_seconds and time.monotonic() - began >= options.max_seconds:
                raise Stop(f"the budget of {options.max_seconds:,} seconds is spent")

    async def run() -> None:
        async with Index(writer, scan) as index, Client(options.access) as client:
            suppressed = await index.run(Suppressed.load)
            session = CrawlSession(start, options, client, index, suppressed, report, log, progress)
            memory = DirectoryMemory(session)
            try:
                await first_of(work(session, memory), keep_time(session))
            except Stop as reason:
                report.stopped = str(reason)
            finally:
                memory.save_unread()

    asyncio.run(run())
