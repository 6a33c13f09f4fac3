"""A file that is read once, from pieces that arrive in order."""

from collections.abc import Callable, Iterable, Iterator

from search.inspection.limits import Unreadable

CHUNK_BYTES = 2**18


class Stream:
    """It gives all that came before a fault, and raises only when asked for more."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._buffer, self._offset = b"", 0
        self._fault: Unreadable | None = None

    def peek(self, size: int) -> bytes:
        """Return up to `size` bytes, and leave them to be read."""
        if (held := len(self._buffer) - self._offset) < size:
            parts = [self._buffer[self._offset :]] if held else []
            try:
                for chunk in self._chunks:
                    parts.append(chunk)
                    if (held := held + len(chunk)) >= size:
                        break
            except Unreadable as fault:
                self._fault = fault
            self._buffer, self._offset = b"".join(parts), 0
        return self._buffer[self._offset : self._offset + size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._offset += len(data)
        if self._fault and size and not data:
            raise self._fault
        return data

    def __iter__(self) -> Iterator[bytes]:
        return chunks_of(self.read)


def chunks_of(read: Callable[[int], bytes], size: int = CHUNK_BYTES) -> Iterator[bytes]:
    return iter(lambda: read(size), b"")
