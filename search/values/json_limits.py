"""Bounds for a streaming JSON parser, which holds each value whole, and each level's whole path."""

from typing import IO

from search.values import InvalidValue

CHUNK_BYTES = 8192

_MAX_LEVELS = 10_000
_MAX_ITEM_BYTES = 2**20 + CHUNK_BYTES


class JsonLimits:
    """Show it each chunk before the parser has it. Without items, only each string is bounded."""

    def __init__(self, *, has_items: bool = True) -> None:
        self._has_items = has_items
        self.restart()

    def restart(self) -> None:
        """The parser has given an item."""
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
    """A stream that checks what is read from it."""

    def __init__(self, stream: IO[bytes], *, has_items: bool = True) -> None:
        super().__init__(has_items=has_items)
        self._stream = stream

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(min(size, CHUNK_BYTES))
        self.check(chunk)
        return chunk
