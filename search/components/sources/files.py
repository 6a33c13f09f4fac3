"""Open a source of advisories, and read each file in it."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

from search.components.sources.documents import MAX_WHOLE_BYTES, Document, parse_whole, read_stream
from search.http.options import credentials_in
from search.http.responses import FetchError
from search.ingest.context import Context, Unreadable
from search.ingest.source import BROKEN_COMPRESSION, MAX_EXPANSION, IteratorStream, Source
from search.inspection import limits
from search.inspection.archives import Member, members_of
from search.inspection.stream import Stream
from search.packages.sources.metadata import public_url
from search.packages.sources.remote import open_remote
from search.values import InvalidValue
from search.values.text import decode, printable
from search.values.urls import parse_given_url

_URL = re.compile(r"\s*\w+://")
# In a folder or an archive, other files are passed over.
_WANTED = re.compile(r"(?i)\.(?:(?:jsonl?|ndjson|ya?ml|tar)(?:\.(?:gz|bz2|zst))?|zip|tgz)$")
_LITTER = re.compile(r"(?:^|[/\\])(?:\.[^./\\]|__MACOSX(?:[/\\]|$))")
_OSV_KEYS = {"id", "modified", "affected"}
_BLOCK_BYTES = 2**16
_ALWAYS_UNPACKED_BYTES = 32 * 2**20
_FAULTS = (OSError, InvalidValue, FetchError, Unreadable, limits.Unreadable)


def public_name(source: str) -> str:
    """Name a source without the credentials or the query that its URL may have."""
    if _URL.match(source):
        return public_url(source) or "a URL"
    return "standard input" if source == "-" else printable(source)


class SourceReader:
    """Yields documents, and reports to its context whatever cannot be read."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.failures: list[str] = []
        """Why sources could not be read to their end. A file inside one is only rejected."""

    def read(self, source: str) -> Iterator[Document]:
        place, rejected, is_empty = public_name(source), self._context.rejected, True
        try:
            for document in self._source(source, place):
                is_empty = False
                yield document
            if is_empty and self._context.rejected == rejected:
                raise Unreadable("no OSV record is in it")
        except (*_FAULTS, limits.OverBudget) as error:
            self.failures.append(_cause(error))
            self._context.log(f"{place}: {_cause(error)}")

    def _source(self, source: str, place: str) -> Iterator[Document]:
        if _URL.match(source):
            url = parse_given_url(source)
            with open_remote(url, credentials_in(source), whole=True) as (file, _):
                yield from self._file(place, decode(url.name), _blocks(file))
        elif source == "-":
            yield from self._file(place, "", _blocks(sys.stdin.buffer))
        elif os.path.isdir(source):
            yield from self._folder(source)
        else:
            with open(source, "rb") as file:
                yield from self._file(place, source, _blocks(file))

    def _folder(self, top: str) -> Iterator[Document]:
        def report(error: OSError) -> None:
            self._context.reject(printable(error.filename), _cause(error))

        for folder, inner, names in os.walk(top, onerror=report):
            inner[:] = sorted(name for name in inner if not _LITTER.search(name))
            for path in (Path(folder, name) for name in sorted(filter(_is_wanted, names))):
                place = printable(str(path))
                with self._rejecting(place, *_FAULTS, limits.OverBudget):
                    if path.exists() and not path.is_file():
                        raise Unreadable("it is not a regular file")
                    with path.open("rb") as file:
                        found = self._file(place, path.name, _blocks(file))
                        yield from self._without_strays(place, found)

    def _file(
        self, place: str, name: str, blocks: Iterator[bytes], archive: "_Expansion | None" = None
    ) -> Iterator[Document]:
        """`archive` is the one that this file is in."""
        head = bytearray()
        while len(head) <= MAX_WHOLE_BYTES and (block := next(blocks, None)) is not None:
            head += block
        if len(head) <= MAX_WHOLE_BYTES and (documents := parse_whole(place, bytes(head))):
            yield from documents
            return
        expansion = archive or _Expansion()
        packed = chain([bytes(head)], blocks)
        file = _as_file(packed if archive else expansion.packed(packed))
        stream = Stream(expansion.unpacked(_decompressed(Source(place, file, self._context))))
        members = members_of(stream, stream.peek(512))
        if members is None:
            yield from read_stream(Source(place, _as_file(stream), self._context), name)
        elif archive:
            raise Unreadable("it is an archive inside another; unpack it first")
        else:
            yield from self._members(place, members, expansion)

    def _members(
        self, archive_place: str, members: Iterator[Member], expansion: "_Expansion"
    ) -> Iterator[Document]:
        for member in members:
            blocks = expansion.unpacked(member.chunks)
            if _is_wanted(member.path):
                place = f"{archive_place}, {printable(member.path[:300])}"
                with self._rejecting(place, *_FAULTS):
                    found = self._file(place, member.path, blocks, expansion)
                    yield from self._without_strays(place, found)
            if member.must_be_read:
                for _ in blocks:
                    pass

    def _without_strays(self, place: str, documents: Iterator[Document]) -> Iterator[Document]:
        """Pass over a file that has nothing to do with OSV, such as a repository's settings."""
        for each in documents:
            if each.place == place and isinstance(each.value, dict) and _is_stray(each.value):
                self._context.note(f"{place}: passed over, as it is not an OSV record")
            else:
                yield each

    @contextmanager
    def _rejecting(self, place: str, *faults: type[Exception]) -> Iterator[None]:
        try:
            yield
        except faults as error:
            self._context.reject(place, _cause(error))


class _Expansion:
    """Stops a file that unpacks to far more than real advisories do, at all its levels together."""

    def __init__(self) -> None:
        self._packed_bytes = self._unpacked_bytes = 0

    def packed(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self._packed_bytes += len(block)
            yield block

    def unpacked(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self._unpacked_bytes += len(block)
            if self._unpacked_bytes > _ALWAYS_UNPACKED_BYTES + MAX_EXPANSION * self._packed_bytes:
                raise limits.OverBudget(
                    f"it unpacks to over the limit of {MAX_EXPANSION} times its size; "
                    "if you trust it, unpack it first"
                )
            yield block


def _is_stray(value: dict[str, Any]) -> bool:
    return _OSV_KEYS.isdisjoint(value)


def _is_wanted(path: str) -> bool:
    return bool(_WANTED.search(path)) and not _LITTER.search(path)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def _decompressed(source: Source) -> Iterator[bytes]:
    """Faults are raised as `Stream` expects them, so that it gives all that came before."""
    try:
        yield from iter(cast(io.BufferedReader, source.as_bytes()).read1, b"")
    except (*BROKEN_COMPRESSION, OSError) as error:
        raise limits.Unreadable(f"it is broken or cut short: {_cause(error)}") from None


def _as_file(blocks: Iterable[bytes]) -> io.BufferedIOBase:
    return io.BufferedReader(IteratorStream(iter(blocks)))


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
