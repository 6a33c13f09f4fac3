"""Inspect the files of a folder on other threads, while the next ones are hashed."""

import hashlib
import os
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from search.ecosystems import manifest_at
from search.ecosystems.base import ManifestKind
from search.ingest.context import Context
from search.inspection.inspector import Inspector
from search.inspection.limits import Unreadable
from search.inspection.stream import chunks_of
from search.values.inspection import Inspection
from search.values.record import Record
from search.values.text import decode

if TYPE_CHECKING:
    from search.ingest.folder import MeasuredFile

_THREADS = min(os.cpu_count() or 1, 3)
_MAX_WAITING = 64


def with_inspections(
    files: Iterator["MeasuredFile"], context: Context, *, dry_run: bool
) -> Iterator[Record]:
    """Yield the records in order, inspected unless the index has judged their content already."""
    inspector, cancelled = Inspector(dry_run=dry_run), threading.Event()
    waiting: deque[tuple[Record, Future[Inspection] | None]] = deque()

    def inspect(file: "MeasuredFile", kind: ManifestKind | None) -> Inspection:
        chunks = _read_again(file) if file.content is None else [file.content]
        return inspector.inspect(chunks, file.record.hashes.sha256, cancelled.is_set, kind)

    def next_record() -> Record:
        record, future = waiting.popleft()
        if future:
            record.set_inspection(inspection := future.result())
            for problem in inspection.problems:
                context.log(f"{record.source}: {problem}")
        return record

    threads = ThreadPoolExecutor(_THREADS, "inspector")
    try:
        for file in files:
            record, kind = file.record, manifest_at(decode(file.record.url.path))
            is_known = not kind and inspector.has_judged(record.hashes.sha256 or b"")
            waiting.append((record, None if is_known else threads.submit(inspect, file, kind)))
            if len(waiting) > _MAX_WAITING:
                yield next_record()
        while waiting:
            yield next_record()
    finally:
        cancelled.set()
        threads.shutdown(cancel_futures=True)


def _read_again(measured: "MeasuredFile") -> Iterator[bytes]:
    digest = hashlib.sha256()
    try:
        with open(measured.path, "rb", buffering=0) as file:
            for chunk in chunks_of(file.read):
                digest.update(chunk)
                yield chunk
    except OSError as error:
        raise Unreadable(f"it could not be read again: {error.strerror}") from None
    if digest.digest() != measured.record.hashes.sha256:
        raise Unreadable("it changed while it was read")
