"""The import formats. Each module has `recognises(head)` and `read(source)`."""

from collections.abc import Iterator
from typing import Protocol

from search.ingest.context import Unreadable
from search.ingest.formats import delimited, json_lines
from search.ingest.source import Source
from search.values.record import Record


class Format(Protocol):
    def recognises(self, head: str) -> bool: ...

    def read(self, source: Source) -> Iterator[Record]: ...


FORMATS: dict[str, Format] = {"jsonl": json_lines, "csv": delimited}


def read_records(source: Source) -> Iterator[Record]:
    if not source.head.strip():
        raise Unreadable("it is empty")
    if source.context.format:
        return FORMATS[source.context.format].read(source)
    for candidate in FORMATS.values():
        if candidate.recognises(source.head):
            return candidate.read(source)
    raise Unreadable(
        "it is neither JSON Lines (one object a line) nor CSV with a header that names a url column"
    )
