"""Read a small table once for a whole page, however many of the page's parts need it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")

Memory = dict[Callable[[], Any], Any]
_memory: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(memory: Memory | None = None) -> Iterator[Memory]:
    """Call each `remembered` function at most once in this block, which must not write.

    Pass the yielded memory to a later block, to go on from this one.
    """
    if memory is None and (memory := _memory.get()) is None:
        memory = {}
    token = _memory.set(memory)
    try:
        yield memory
    finally:
        _memory.reset(token)


def remembered(read: Callable[[], T]) -> Callable[[], T]:
    """Outside a `remembering` block, the function runs at every call."""

    @wraps(read)
    def once() -> T:
        if (memory := _memory.get()) is None:
            return read()
        if read not in memory:
            memory[read] = read()
        result: T = memory[read]
        return result

    return once
