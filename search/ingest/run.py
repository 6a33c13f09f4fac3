"""Run an import: choose a reader for each path, and pass its records to the writer."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from search.ingest.context import Context, NeedsOption, Unreadable
from search.ingest.folder import Contents, read_folder
from search.ingest.formats import read_records
from search.ingest.source import Source
from search.ingest.sync import mark_as_gone
from search.store.bulk import write_all
from search.store.outbox import drain_outbox
from search.store.writer import Counts, Writer
from search.values.record import Record
from search.values.text import printable


@dataclass(frozen=True)
class Outcome:
    counts: Counts
    rejected: int
    unreadable: int
    """How many sources could not be read to their end."""
    needs_option: bool = False
    gaps: int = 0
    """What was missed or had to be altered, apart from rejected rows."""
    gone: int | None = None
    """How many files were marked as gone, where that was asked for."""

    def __str__(self) -> str:
        gone = "" if self.gone is None else f", {self.gone:,} gone"
        return f"{self.counts}, {self.rejected:,} rejected{gone}"


def ingest(
    paths: Sequence[str],
    context: Context,
    *,
    dry_run: bool = False,
    syncs: bool = False,
    progress: Callable[[int], None] = lambda rows: None,
) -> Outcome:
    """Import files and folders. With `syncs`, mark as gone what none of the folders holds."""
    contents = Contents()
    names = ("standard input" if path == "-" else printable(path) for path in paths)
    sources = (
        (name, _from_path(path, name, context, contents, dry_run))
        for path, name in zip(paths, names, strict=True)
    )
    reads_ahead = all(map(_is_regular_file, paths))
    if not (syncs and context.base_url):
        return _write(sources, context, dry_run, progress, reads_ahead)
    # Findings must see what came and what went together, to follow a rename or an upgrade.
    outcome = _write(sources, context, dry_run, progress, reads_ahead, notifies=False)
    if not outcome.unreadable:
        return replace(outcome, gone=mark_as_gone(context.base_url, contents, dry_run=dry_run))
    context.log("Nothing was marked as gone, since a folder could not be read.")
    if not dry_run:
        drain_outbox()
    return outcome


def _is_regular_file(path: str) -> bool:
    return path != "-" and os.path.isfile(path)


def ingest_stream(
    name: str,
    stream: io.BufferedIOBase,
    context: Context,
    *,
    dry_run: bool,
    progress: Callable[[int], None],
) -> Outcome:
    sources = [(name, _from_stream(name, stream, context))]
    return _write(sources, context, dry_run, progress, reads_ahead=False)


def _write(
    sources: Iterable[tuple[str, Iterator[Record]]],
    context: Context,
    dry_run: bool,
    progress: Callable[[int], None],
    reads_ahead: bool,
    *,
    notifies: bool = True,
) -> Outcome:
    failures: list[Exception] = []

    def read_all() -> Iterator[Record]:
        rows = 0
        for name, records in sources:
            try:
                for record in records:
                    yield record
                    rows += 1
                    progress(rows)
            except (OSError, Unreadable) as error:
                failures.append(error.with_traceback(None))
                context.log(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}")

    writer = Writer(context.log, dry_run=dry_run)
    write_all(writer, read_all(), reads_ahead=reads_ahead)
    needs_option = any(isinstance(error, NeedsOption) for error in failures)
    counts = writer.finish(notifies=notifies)
    if writer.still_refused:
        context.log(
            f"Files that stay refused, as their own URLs last answered: {writer.still_refused:,}. "
            "The next scan asks again."
        )
    return Outcome(counts, context.rejected, len(failures), needs_option, context.gaps)


def _from_path(
    path: str, name: str, context: Context, contents: Contents, dry_run: bool
) -> Iterator[Record]:
    if path == "-":
        yield from _from_stream(name, cast(io.BufferedIOBase, sys.stdin.buffer), context)
    elif os.path.isdir(path):
        if context.base_url is None:
            raise NeedsOption("a folder needs --base-url, the URL at which it is served")
        yield from read_folder(path, context.base_url, context, contents, dry_run=dry_run)
    else:
        with open(path, "rb") as stream:
            yield from _from_stream(name, stream, context)


def _from_stream(name: str, stream: io.BufferedIOBase, context: Context) -> Iterator[Record]:
    source = Source(name, stream, context)
    yield from read_records(source)
    for what, count in source.skipped.items():
        context.log(f"{name}: skipped {what}: {count:,}")
