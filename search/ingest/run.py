"""Run an import: pass the records of each path to the writer."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from search.backends.suppression import hidden_digests
from search.ingest.context import Context
from search.ingest.folder import Contents
from search.ingest.reader_process import read_in_process
from search.ingest.reading import read_path, read_stream
from search.ingest.sync import mark_as_gone
from search.models.suppression import Suppressed
from search.store.bulk import write_all
from search.store.outbox import drain_outbox
from search.store.writer import Counts, Writer
from search.values.record import Record

BYTES_WORTH_A_PROCESS = 16 * 2**20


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
    hidden: int = 0
    """How many of the records a suppression hides."""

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
    contents, reads_ahead = Contents(), all(map(_is_regular_file, paths))
    if reads_ahead and sum(map(os.path.getsize, paths)) >= BYTES_WORTH_A_PROCESS:
        records = read_in_process(paths, context)
    else:
        records = (
            record for path in paths for record in read_path(path, context, contents, dry_run)
        )
    if not (syncs and context.base_url):
        return _write(records, context, dry_run, progress, reads_ahead)
    # Findings must see what came and what went together, to follow a rename or an upgrade.
    outcome = _write(records, context, dry_run, progress, reads_ahead, notifies=False)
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
    return _write(read_stream(name, stream, context), context, dry_run, progress, reads_ahead=False)


def _write(
    records: Iterator[Record],
    context: Context,
    dry_run: bool,
    progress: Callable[[int], None],
    reads_ahead: bool,
    *,
    notifies: bool = True,
) -> Outcome:
    suppressed, digests, hidden = Suppressed.load(), hidden_digests(), 0
    may_hide = bool(suppressed or digests)

    def counted() -> Iterator[Record]:
        nonlocal hidden
        for rows, record in enumerate(records, 1):
            if may_hide:
                hidden += suppressed.hides(record.url) or not digests.isdisjoint(record.hashes)
            yield record
            progress(rows)

    writer = Writer(context.log, dry_run=dry_run)
    write_all(writer, counted(), reads_ahead=reads_ahead)
    counts = writer.finish(notifies=notifies)
    if writer.still_refused:
        context.log(
            f"Files that stay refused, as their own URLs last answered: {writer.still_refused:,}. "
            "The next scan asks again."
        )
    if hidden:
        context.log(f"Rows that a suppression hides, so that no search finds them: {hidden:,}")
    problems = context.rejected, context.unreadable, context.needs_option, context.gaps
    return Outcome(counts, *problems, hidden=hidden)
