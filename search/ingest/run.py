"""Importing paths: choosing a reader for each, and passing its records to the writer."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from search.ingest.context import Context, Unreadable
from search.ingest.folder import read_folder
from search.ingest.formats import read_records
from search.ingest.source import Source
from search.store.writer import Counts, Writer
from search.values.record import Record
from search.values.text import printable


@dataclass(frozen=True)
class Outcome:
    counts: Counts
    rejected: int
    unreadable: int
    """How many sources could not be read to their end."""

    def __str__(self) -> str:
        return f"{self.counts}, {self.rejected:,} rejected"


def ingest(
    paths: Sequence[str],
    context: Context,
    *,
    dry_run: bool = False,
    progress: Callable[[int], None] = lambda rows: None,
) -> Outcome:
    writer = Writer(context.tell, dry_run=dry_run)
    rows = unreadable = 0
    for path in paths:
        name = "standard input" if path == "-" else printable(path)
        try:
            for record in _records(path, name, context):
                writer.add(record)
                rows += 1
                progress(rows)
        except (OSError, Unreadable) as error:
            unreadable += 1
            context.tell(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}")
    return Outcome(writer.finish(), context.rejected, unreadable)


def _records(path: str, name: str, context: Context) -> Iterator[Record]:
    if path == "-":
        yield from read_records(Source(name, cast(io.BufferedIOBase, sys.stdin.buffer), context))
    elif os.path.isdir(path):
        if context.base_url is None:
            raise Unreadable("a folder needs --base-url, the URL at which it is served")
        yield from read_folder(path, context.base_url, context)
    else:
        with open(path, "rb") as stream:
            yield from read_records(Source(name, stream, context))
