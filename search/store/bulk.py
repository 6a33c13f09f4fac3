"""Feed the writer from a long source, in large batches."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from search.db import dialect
from search.models import Observation
from search.store import indexes
from search.store.writer import BATCH_SIZE as FIRST_BATCH_SIZE
from search.store.writer import Writer
from search.values.record import Record

# A commit writes each index page that its batch touched, so large batches write far less.
BATCH_SIZE = 40_000
ROWS_BEFORE_DEFERRING = 50_000
_BATCH_PATH_BYTES = 8 * 2**20
# A slow source is stored this often, so that it can be searched and an interruption loses little.
_BATCH_SECONDS = 3


def write_all(writer: Writer, records: Iterator[Record], *, reads_ahead: bool) -> None:
    """Store all records. If they are many, and the first, some indexes wait for `Writer.finish`.

    With `reads_ahead`, a thread reads each batch while the database stores the one before. That
    thread cannot be interrupted, so the source must never block for long.
    """
    pending: list[Future[list[Record]]] = []
    rows_read = 0
    may_defer, is_deferring = not (writer.is_dry_run or Observation.objects.exists()), False

    def next_batch() -> list[Record]:
        nonlocal rows_read
        # Batches start small and double, so that the first rows can soon be searched.
        batch = _take(records, min(max(FIRST_BATCH_SIZE, rows_read), BATCH_SIZE))
        rows_read += len(batch)
        return batch

    def read_ahead() -> None:
        if reads_ahead:
            pending.append(reader.submit(next_batch))

    with ThreadPoolExecutor(1, "reader") as reader, dialect().bulk_write_mode() as between_batches:
        while batch := pending.pop().result() if pending else next_batch():
            if may_defer and writer.counts.total >= ROWS_BEFORE_DEFERRING:
                indexes.defer()
                may_defer, is_deferring = False, True
            elif is_deferring:
                indexes.keep_deferring()
            writer.store(batch, on_inserting=read_ahead)
            between_batches()


def _take(records: Iterator[Record], count: int) -> list[Record]:
    batch: list[Record] = []
    path_bytes, due = 0, time.monotonic() + _BATCH_SECONDS
    for record in records:
        batch.append(record)
        path_bytes += len(record.url.directory) + len(record.url.name) + len(record.url.query)
        if record.inspection:
            path_bytes += sum(map(len, record.inspection.members))
        if len(batch) >= count or path_bytes > _BATCH_PATH_BYTES or time.monotonic() > due:
            break
    return batch
