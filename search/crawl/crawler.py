"""One crawl, from start to end."""

import asyncio
import time
from collections.abc import Callable

from search.crawl.http import Client
from search.crawl.index import Index
from search.crawl.options import Options
from search.crawl.pool import first_of
from search.crawl.recheck import Recheck
from search.crawl.report import Report
from search.crawl.session import Session, Stop
from search.crawl.walk import Walk
from search.models import Scan
from search.models.suppression import Suppressed
from search.store.writer import Writer
from search.values.urls import Url

PULSE_SECONDS = 1.0


def crawl(
    start: Url,
    options: Options,
    scan: Scan,
    writer: Writer,
    report: Report,
    *,
    tell: Callable[[str], None],
    progress: Callable[[Report], None],
    pulse: Callable[[], None],
) -> None:
    """`pulse` is called every second, where it can use the database. It may raise `Stop`."""

    async def work(session: Session) -> None:
        await session.index.look_up_host(start.host)
        walk = Walk(session)
        await walk.run()
        await session.index.look_up_host(start.host)
        await Recheck(session, walk).run()

    async def keep_time(session: Session) -> None:
        began, index = time.monotonic(), session.index
        while True:
            await asyncio.sleep(PULSE_SECONDS)
            await index.save()
            await index.run(pulse)
            session.scope.suppressed = await index.run(Suppressed.load)
            if options.max_seconds and time.monotonic() - began >= options.max_seconds:
                raise Stop(f"the budget of {options.max_seconds:,} seconds is spent")

    async def run() -> None:
        async with Index(writer, scan) as index, Client(options.access) as client:
            suppressed = await index.run(Suppressed.load)
            session = Session(start, options, client, index, suppressed, report, tell, progress)
            try:
                await first_of(work(session), keep_time(session))
            except Stop as reason:
                report.stopped = str(reason)

    asyncio.run(run())
