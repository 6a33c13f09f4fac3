"""Read the records of a file, a folder or a stream. One that fails is reported, and ends there."""

import io
import os
import sys
from collections.abc import Iterator
from typing import cast

from search.ingest.context import Context, NeedsOption, Unreadable
from search.ingest.folder import Contents, read_folder
from search.ingest.formats import read_records
from search.ingest.source import Source
from search.values.record import Record
from search.values.text import printable


def read_path(path: str, context: Context, contents: Contents, dry_run: bool) -> Iterator[Record]:
    if path == "-":
        yield from read_stream("standard input", cast(io.BufferedIOBase, sys.stdin.buffer), context)
    elif not os.path.isdir(path):
        yield from read_file(path, context)
    else:
        try:
            if context.base_url is None:
                raise NeedsOption("a folder needs --base-url, the URL at which it is served")
            yield from read_folder(path, context.base_url, context, contents, dry_run=dry_run)
        except (OSError, Unreadable) as error:
            context.report_unreadable(printable(path), error)


def read_file(path: str, context: Context) -> Iterator[Record]:
    try:
        with open(path, "rb") as stream:
            yield from read_stream(printable(path), stream, context)
    except OSError as error:
        context.report_unreadable(printable(path), error)


def read_stream(name: str, stream: io.BufferedIOBase, context: Context) -> Iterator[Record]:
    try:
        source = Source(name, stream, context)
        yield from read_records(source)
    except (OSError, Unreadable) as error:
        context.report_unreadable(name, error)
        return
    for what, count in source.skipped.items():
        context.log(f"{name}: skipped {what}: {count:,}")
