"""The registry of import formats. Each has a test for a file's start, and a reader."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from search.ingest.context import Unreadable
from search.ingest.formats import (
    cards,
    cdx,
    checksums,
    delimited,
    hashdeep,
    json_documents,
    json_lines,
    listing,
    open_directory,
    rclone,
    s3_ls,
    spreadsheet,
    url_list,
)
from search.ingest.source import Source
from search.values.record import Record


class Format(NamedTuple):
    recognises: Callable[[str], bool]
    read: Callable[[Source], Iterator[Record]]


# In the order in which they are tried: the more particular before the more general.
FORMATS = {
    "xlsx": Format(spreadsheet.recognises, spreadsheet.read),
    "odd": Format(open_directory.recognises, open_directory.read),
    "rclone": Format(rclone.recognises, rclone.read),
    "listing": Format(listing.recognises, listing.read),
    "cdx": Format(cdx.recognises, cdx.read),
    "leakix-json": Format(json_documents.is_answer, json_documents.read_answer),
    "json": Format(json_documents.is_array, json_documents.read_array),
    "jsonl": Format(json_lines.recognises, json_lines.read),
    "hashdeep": Format(hashdeep.recognises, hashdeep.read),
    "checksums": Format(checksums.recognises, checksums.read),
    "s3-ls": Format(s3_ls.recognises, s3_ls.read),
    "cards": Format(cards.recognises, cards.read),
    "csv": Format(delimited.recognises, delimited.read),
    "urls": Format(url_list.recognises, url_list.read),
}


def read_records(source: Source) -> Iterator[Record]:
    if not source.head.strip():
        raise Unreadable("it is empty")
    if source.context.format:
        return FORMATS[source.context.format].read(source)
    for candidate in FORMATS.values():
        if candidate.recognises(source.head):
            return candidate.read(source)
    raise Unreadable(
        "its format is not recognised. CSV needs a header with a url column. "
        f"--format takes: {', '.join(sorted(FORMATS))}"
    )
