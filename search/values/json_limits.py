"""Limit the memory that a streaming JSON parser can use.

The parser holds each value whole, and a path for each level of nesting, so both need a limit.
"""

from typing import IO

from search.values import InvalidValue

CHUNK_BYTES = 8192

_MAX_LEVELS = 10_000
_MAX_ITEM_BYTES = 2**20 + CHUNK_BYTES


class JsonLimits:
    """Checks the size of items and the depth of nesting. Call `check` before parsing each chunk.

    With `has_items=False`, the size limit applies to each string instead of each item.
    """

    def __init__(self, *, has_items: bool = True) -> None:
        self._has_items = has_items
        self.restart()

    def restart(self) -> None:
        """Reset the counts. Call this whenever the parser completes an item."""
        self._bytes = self._levels = 0

    def check(self, chunk: bytes) -> None:
        # Brackets in strings count too, which is why the limit is above the length of a URL.
        self._levels += chunk.count(b"[") + chunk.count(b"{")
        if self._levels > _MAX_LEVELS:
            raise InvalidValue(f"it is nested past the limit of {_MAX_LEVELS:,} levels")
        self._levels = max(0, self._levels - chunk.count(b"]") - chunk.count(b"}"))
        self._bytes = self._bytes + len(chunk) if self._has_items or b'"' not in chunk else 0
        if self._bytes > _MAX_ITEM_BYTES:
            raise InvalidValue("a value is over the limit of 1 MB")


class LimitedJson(JsonLimits):
    """A stream that applies the limits to everything that is read from it."""

    def __init__(self, stream: IO[bytes], *, has_items: bool = True) -> None:
        super().__init__(has_items=has_items)
        self._stream = stream

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(min(size, CHUNK_BYTES))
        self.check(chunk)
        return chunk
