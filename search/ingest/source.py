"""A file as people save it (compressed, UTF-16, a code page, any line end) as numbered lines."""

import bz2
import codecs
import gzip
import io
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from search.ingest.context import Context, Unreadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = [
    "MAX_EXPANSION",
    "MAX_LINE_BYTES",
    "Line",
    "Source",
    "first_lines",
    "is_nul_separated",
    "zstd",
]

MAX_LINE_BYTES = 2**20
MAX_EXPANSION = 200
"""Far more than a real inventory shrinks by, and far less than what is made to fill a disk."""

_ALWAYS_UNPACKED_BYTES = 8 * 2**20
_HEAD_BYTES = 65536
_UNDECODED = re.compile("[\udc80-\udcff]")
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY": bz2.open,
    b"\\(\xb5/\xfd": zstd.open,
}
_BROKEN_COMPRESSION = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


class Line(NamedTuple):
    number: int
    text: str


class _Pieces(io.RawIOBase):
    """A stream made of whatever an iterator yields. `packed` is what that unpacks."""

    def __init__(self, pieces: Iterator[bytes], packed: "_Pieces | None" = None) -> None:
        self._pieces, self._left, self._packed = pieces, b"", packed
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._left or next(self._pieces, b"")
        data, self._left = piece[: len(buffer)], piece[len(buffer) :]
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


def _peek(stream: io.BufferedIOBase, packed: Any = None) -> tuple[bytes, io.BufferedReader]:
    head = b""
    try:
        while len(head) < _HEAD_BYTES and (more := stream.read1(_HEAD_BYTES)):
            head += more
    except EOFError:
        # A compressed file that was cut short. Its reader will get there, and say so.
        if not head:
            raise
    # Standard input cannot seek back, so what was read ahead is played again.
    pieces = chain([head], iter(lambda: stream.read1(_HEAD_BYTES), b""))
    return head, io.BufferedReader(_Pieces(pieces, packed), _HEAD_BYTES)


def first_lines(head: str, count: int) -> list[str]:
    """Those that are not blank, for telling a format."""
    return [line for line in re.split("[\r\n\0]+", head, maxsplit=count + 50) if line.strip()][
        :count
    ]


def is_nul_separated(head: str) -> bool:
    """As from `sha256sum -z` or `find -print0`, where a line break is part of a name."""
    return "\0\0" not in head and head.count("\0") > head.rstrip("\r\n").count("\n")


class Source:
    def __init__(self, name: str, stream: io.BufferedIOBase, context: Context) -> None:
        self.name = name
        self.context = context
        self.skipped: Counter[str] = Counter()
        try:
            head, self._stream = _peek(stream)
            for signature, unpack in _COMPRESSIONS.items():
                if re.match(signature, head):
                    head, self._stream = _peek(unpack(self._stream), self._stream.raw)
                    break
        except _BROKEN_COMPRESSION as error:
            raise Unreadable(f"the compressed data is broken: {error}") from error
        self._encoding = _encoding_of(head, context.encoding)
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "strict"
        self.head = head.decode(self._encoding, "replace").lstrip("\ufeff")
        """How the text starts, for telling its format."""

    def place(self, line_number: int) -> str:
        return f"{self.name}, line {line_number}"

    def skip(self, what: str) -> None:
        """Count something that is sound, but is no file to index."""
        self.skipped[what] += 1

    def lines(self, *, keeps_bytes: bool = False) -> Iterator[Line]:
        """Each line with its ending. One that is over the limit is rejected here.

        `keeps_bytes` is for formats that write names as the file system has them, in no encoding.
        """
        text = io.TextIOWrapper(self._stream, self._encoding, self._errors, newline="")
        number = 0
        try:
            for line in _nul_separated(text) if is_nul_separated(self.head) else _lines(text):
                number += 1
                if line is None:
                    self.context.reject(self.place(number), "the line is over the limit of 1 MB")
                elif line.isascii():
                    yield Line(number, line)
                else:
                    # Files that were joined end to end have a byte-order mark at each join.
                    yield Line(number, self._mend(line.lstrip("\ufeff"), keeps_bytes))
        except _BROKEN_COMPRESSION as error:
            raise Unreadable(f"the compressed data breaks off after line {number}") from error
        except UnicodeError as error:
            raise Unreadable(
                f"the text after line {number} is not {self._encoding}; name its --encoding"
            ) from error

    def as_bytes(self) -> IO[bytes]:
        return self._stream

    def as_utf8(self, *, keeps_bytes: bool = False) -> IO[bytes]:
        """The whole text, for a parser that does not go by lines."""
        pieces = (piece.encode("utf-8", "surrogateescape") for piece in self._pieces(keeps_bytes))
        return io.BufferedReader(_Pieces(pieces), _HEAD_BYTES)

    def _pieces(self, keeps_bytes: bool) -> Iterator[str]:
        text = io.TextIOWrapper(self._stream, self._encoding, self._errors, newline="")
        try:
            piece = text.read(_HEAD_BYTES).lstrip("\ufeff")
            while piece:
                yield piece if piece.isascii() else self._mend(piece, keeps_bytes)
                piece = text.read(_HEAD_BYTES)
        except _BROKEN_COMPRESSION as error:
            raise Unreadable("the compressed data breaks off") from error
        except UnicodeError as error:
            raise Unreadable(f"the text is not {self._encoding}; name its --encoding") from error

    def _mend(self, line: str, keeps_bytes: bool) -> str:
        if not _UNDECODED.search(line):
            return line
        if keeps_bytes:
            self.context.note(
                f"{self.name}: names that are not UTF-8 are kept byte for byte; "
                "if the file was saved in a code page, give --encoding"
            )
            return line
        self.context.note(
            f"{self.name}: not UTF-8, so read as Windows-1252; if that is wrong, give --encoding"
        )
        return _UNDECODED.sub(lambda m: bytes([ord(m[0]) & 0xFF]).decode("cp1252", "replace"), line)


def _lines(text: IO[str]) -> Iterator[str | None]:
    """None stands for a line that is over the limit."""
    while line := text.readline(MAX_LINE_BYTES + 2):
        yield None if len(line) > MAX_LINE_BYTES // 4 and _is_too_long(line, text) else line


def _nul_separated(text: IO[str]) -> Iterator[str | None]:
    """Like `_lines`. Each ends in a line feed, in place of its NUL."""
    rest = ""
    while piece := text.read(_HEAD_BYTES):
        *lines, rest = (rest[: MAX_LINE_BYTES + 1] + piece).split("\0")
        yield from (f"{line}\n" if len(line) <= MAX_LINE_BYTES else None for line in lines)
    if rest.strip():
        yield rest if len(rest) <= MAX_LINE_BYTES else None


def _is_too_long(line: str, text: IO[str]) -> bool:
    """If it is, the rest of the line is skipped."""
    if len(line.rstrip("\r\n").encode("utf-8", "surrogateescape")) <= MAX_LINE_BYTES:
        return False
    while line and not line.endswith(("\n", "\r")):
        line = text.readline(MAX_LINE_BYTES)
    return True


def _encoding_of(head: bytes, stated: str | None) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if stated and not head.startswith(codecs.BOM_UTF8):
        return codecs.lookup(stated).name
    # With no mark, UTF-16 shows by the zero byte beside each ASCII character.
    even, odd = head[0:200:2], head[1:200:2]
    if odd.count(0) > len(odd) / 2 and not even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and not odd.count(0):
        return "utf-16-be"
    return "utf-8"
