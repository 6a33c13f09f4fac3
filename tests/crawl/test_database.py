"""The crawler's database thread."""

import asyncio
import gc
import threading
from unittest.mock import Mock

import pytest
from django.db import OperationalError

from search.crawl.database import CrawlDatabase


async def abandon_a_failing_call(db):
    may_fail = threading.Event()

    def fail():
        may_fail.wait()
        raise OperationalError("the abandoned call")

    caller = asyncio.create_task(db.run(fail))
    await asyncio.sleep(0)
    caller.cancel()
    await asyncio.wait([caller])
    await asyncio.sleep(0)
    may_fail.set()


@pytest.mark.parametrize(
    ("last_write", "raised"),
    [(None, "the abandoned call"), (OperationalError("the last write"), "the last write")],
)
def test_failure_of_a_cancelled_call_fails_the_crawl_without_a_traceback(last_write, raised):
    unhandled = []

    async def crawl():
        asyncio.get_running_loop().set_exception_handler(lambda _, what: unhandled.append(what))
        async with CrawlDatabase(Mock(write=Mock(side_effect=last_write)), Mock()) as db:
            await abandon_a_failing_call(db)

    with pytest.raises(OperationalError, match=raised):
        asyncio.run(crawl())
    gc.collect()
    assert unhandled == []
