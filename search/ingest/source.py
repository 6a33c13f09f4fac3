"""Read a file as numbered lines of text, whatever its compression, encoding and line endings."""

import bz2
import codecs
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from search.ingest.context import Context, Unreadable
from search.values.compression import zstd
from search.values.encoding import encoding_of_file, encoding_of_lines, is_wide

MAX_LINE_BYTES = 2**20
MAX_EXPANSION = 200
"""The highest compression ratio allowed: above a real inventory's, and below a zip bomb's."""

_ALWAYS_UNPACKED_BYTES = 8 * 2**20
_BLOCK_BYTES = 65536
_NOT_ASCII = bytes(range(128, 256))
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY": bz2.open,
    b"\\(\xb5/\xfd": zstd.open,
}
BROKEN_COMPRESSION = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)


class Line(NamedTuple):
    number: int
    text: str


class Source:
    """One input file or stream, which is read once."""

    def __init__(self, name: str, stream: io.BufferedIOBase, context: Context) -> None:
        self.name = name
        self.context = context
        self.skipped: Counter[str] = Counter()
        self._line_number = 0
        try:
            head, self._stream = _peek(stream)
            for signature, unpack in _COMPRESSIONS.items():
                if re.match(signature, head):
                    head, self._stream = _peek(unpack(self._stream), self._stream.raw)
                    break
        except BROKEN_COMPRESSION as error:
            raise Unreadable(f"the compressed data is broken: {error}") from error
        self._encoding = codecs.lookup(context.encoding or "utf-8").name
        self.is_zip = head.startswith(b"PK\3\4")
        match = None if self.is_zip else encoding_of_file(head)
        # A byte-order mark outranks --encoding, which applies to every file of an import.
        if match is not None and (match.bom or (is_wide(match) and not context.encoding)):
            self._encoding = codecs.lookup(match.encoding).name
        self.head = head.decode(self._encoding, "replace").lstrip("\ufeff")
        """The start of the text, for recognising its format."""

    def place(self, line_number: int) -> str:
        return f"{self.name}, line {line_number}"

    def skip(self, what: str) -> None:
        """Count an item that is valid, but is not a file to index."""
        self.skipped[what] += 1

    def lines(self, *, keeps_bytes: bool = False) -> Iterator[Line]:
        """Yield each line with its ending, and reject those that are over the limit."""
        stream = self.as_utf8(keeps_bytes=keeps_bytes)
        text = io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline="")
        lines = _nul_separated(text) if is_nul_separated(self.head) else _lines(text)
        for number, line in enumerate(lines, 1):
            self._line_number = number
            if line is None:
                self.context.reject(self.place(number), "the line is over the limit of 1 MB")
            else:
                # Files that were joined end to end have a byte-order mark at each join.
                yield Line(number, line.lstrip("\ufeff"))

    def as_bytes(self) -> IO[bytes]:
        return self._stream

    def as_utf8(self, *, keeps_bytes: bool = False) -> IO[bytes]:
        """Return the text as a stream of UTF-8.

        `keeps_bytes` is for formats that write names as the file system has them, in no encoding.
        """
        return io.BufferedReader(IteratorStream(self._utf8_blocks(keeps_bytes)), _BLOCK_BYTES)

    def _utf8_blocks(self, keeps_bytes: bool) -> Iterator[bytes]:
        blocks = _blocks(self._stream)
        try:
            if self._encoding != "utf-8":
                yield from map(str.encode, codecs.iterdecode(blocks, self._encoding))
                return
            first = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
            for block in _cut_between_characters(chain([first], blocks)):
                if block.isascii() or encoding_of_lines(block).encoding == "utf_8":
                    yield block
                else:
                    # A list that was gathered from several places may mix encodings.
                    lines = block.splitlines(keepends=True)
                    yield b"".join(self._utf8_line(line, keeps_bytes) for line in lines)
        except (*BROKEN_COMPRESSION, UnicodeError) as error:
            where = f" after line {self._line_number}" if self._line_number else ""
            raise Unreadable(
                f"the text{where} is not {self._encoding}; name its --encoding"
                if isinstance(error, UnicodeError)
                else f"the compressed data breaks off{where}"
            ) from error

    def _utf8_line(self, line: bytes, keeps_bytes: bool) -> bytes:
        if line.isascii() or (match := encoding_of_lines(line)).encoding == "utf_8":
            return line
        if keeps_bytes:
            self.context.note(
                f"{self.name}: names that are not UTF-8 are kept byte for byte; "
                "if the file was saved in a code page, give --encoding"
            )
            return line
        self.context.note(
            f"{self.name}: not UTF-8, so read as {match.encoding}; "
            "if that is wrong, give --encoding"
        )
        return str(match).encode()


def first_lines(head: str, count: int) -> list[str]:
    """The first lines that are not blank, for recognising a format."""
    lines = re.split("[\r\n\0]+", head, maxsplit=count + 50)
    return [line for line in lines if line.strip()][:count]


def is_nul_separated(head: str) -> bool:
    """Whether NUL ends each line, as from `sha256sum -z` or `find -print0`."""
    return "\0\0" not in head and head.count("\0") > head.rstrip("\r\n").count("\n")


class IteratorStream(io.RawIOBase):
    """A stream of the blocks that an iterator yields.

    If they are decompressed from another stream, `packed` is that one, and the ratio is limited.
    """

    def __init__(self, blocks: Iterator[bytes], packed: "IteratorStream | None" = None) -> None:
        self._blocks, self._left, self._packed = filter(None, blocks), b"", packed
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._left or next(self._blocks, b"")
        data, self._left = block[: len(buffer)], block[len(buffer) :]
        buffer[: len(data)] = data
        self.bytes_read += len(data)
        if self._packed and self.bytes_read > max(
            _ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * self._packed.bytes_read
        ):
            raise Unreadable(
                f"it unpacks to over the limit of {MAX_EXPANSION} times its size; "
                "if you trust it, unpack it first"
            )
        return len(data)


def _blocks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: stream.read1(_BLOCK_BYTES), b"")


def _peek(stream: io.BufferedIOBase, packed: Any = None) -> tuple[bytes, io.BufferedReader]:
    """Return a stream's first bytes, and a stream that starts with them again."""
    head = b""
    try:
        while len(head) < _BLOCK_BYTES and (more := stream.read1(_BLOCK_BYTES)):
            head += more
    except EOFError:
        # A compressed file was cut short. That is reported when reading reaches the place.
        if not head:
            raise
    replayed = IteratorStream(chain([head], _blocks(stream)), packed)
    return head, io.BufferedReader(replayed, _BLOCK_BYTES)


def _cut_between_characters(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the same bytes, in blocks that do not end inside a UTF-8 character."""
    rest = b""
    for block in blocks:
        rest += block
        whole = rest if len(rest) > 2 * MAX_LINE_BYTES else rest.rstrip(_NOT_ASCII)
        rest = rest[len(whole) :]
        yield whole
    yield rest


def _lines(text: IO[str]) -> Iterator[str | None]:
    """Yield each line, or None for one that is over the limit."""
    while line := text.readline(MAX_LINE_BYTES + 2):
        yield None if len(line) > MAX_LINE_BYTES // 4 and _skip_if_too_long(line, text) else line


def _nul_separated(text: IO[str]) -> Iterator[str | None]:
    """Like `_lines`, for lines that end in NUL. A line feed takes its place."""
    rest = ""
    while piece := text.read(_BLOCK_BYTES):
        *lines, rest = (rest[: MAX_LINE_BYTES + 1] + piece).split("\0")
        yield from (f"{line}\n" if len(line) <= MAX_LINE_BYTES else None for line in lines)
    if rest.strip():
        yield rest if len(rest) <= MAX_LINE_BYTES else None


def _skip_if_too_long(line: str, text: IO[str]) -> bool:
    """Skip the rest of a line that is over the limit, and return whether it was."""
    if len(line.rstrip("\r\n").encode("utf-8", "surrogateescape")) <= MAX_LINE_BYTES:
        return False
    while line and not line.endswith(("\n", "\r")):
        line = text.readline(MAX_LINE_BYTES)
    return True
