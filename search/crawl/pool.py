"""A few workers, and the jobs that they add to as they go."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from typing import Any

Job = Callable[[], Coroutine[Any, Any, None]]


class Pool:
    def __init__(self, size: int, after_each: Callable[[], None]) -> None:
        self._size, self._after_each = size, after_each
        self._jobs: asyncio.PriorityQueue[tuple[bool, int, Job]] = asyncio.PriorityQueue()
        self._tickets = itertools.count()

    def add(self, job: Job, *, can_wait: bool = False) -> None:
        self._jobs.put_nowait((can_wait, next(self._tickets), job))

    async def drain(self) -> None:
        """Run until no job is left, or one raises."""
        workers = (self._work() for _ in range(self._size))
        await first_of(self._jobs.join(), *workers)

    async def _work(self) -> None:
        while True:
            *_, job = await self._jobs.get()
            await job()
            self._jobs.task_done()
            self._after_each()


async def first_of(*coroutines: Coroutine[Any, Any, None]) -> None:
    """Run them until one ends, and then stop the others."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
