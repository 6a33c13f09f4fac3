"""Run a crawl's steps a few at a time. A step may add more steps."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from typing import Any

Step = Callable[[], Coroutine[Any, Any, None]]


class Stop(Exception):
    """Ends a crawl early. The message says why."""


class StopSoon(Stop):
    """Ends a crawl once the steps that are running have finished."""


class Pool:
    def __init__(self, size: int, after_each: Callable[[], None]) -> None:
        self._size, self._after_each = size, after_each
        self._steps: asyncio.PriorityQueue[tuple[bool, int, Step]] = asyncio.PriorityQueue()
        self._sequence = itertools.count()
        self._stop: StopSoon | None = None

    def add(self, step: Step, *, low_priority: bool = False) -> None:
        self._steps.put_nowait((low_priority, next(self._sequence), step))

    async def drain(self) -> None:
        """Run until no step is left, or one raises."""
        consumers = (self._consume() for _ in range(self._size))
        await first_of(self._steps.join(), *consumers)
        if self._stop:
            raise self._stop

    async def _consume(self) -> None:
        while True:
            *_, step = await self._steps.get()
            try:
                if not self._stop:
                    await step()
            except StopSoon as stop:
                self._stop = stop
            self._steps.task_done()
            self._after_each()


async def first_of(*coroutines: Coroutine[Any, Any, None]) -> None:
    """Run the coroutines until one ends, then cancel the others."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
