"""Parse large files in a second process, so that an import can use two cores."""

import multiprocessing
import pickle
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from multiprocessing.connection import Connection
from operator import attrgetter

from search.db.processes import set_up_process
from search.ingest.context import Context, Unreadable
from search.values.hashes import Hashes
from search.values.record import Record
from search.values.urls import Url

_PARCEL_ITEMS = 1000
_PARCEL_PATH_BYTES = 2**18
# One batch of the writer's, which it takes all at once.
_PARCELS_AHEAD = 40
_later_fields = attrgetter(*(field.name for field in fields(Record)[4:]))


def read_in_process(paths: Sequence[str], context: Context) -> Iterator[Record]:
    """Yield the records of some regular files. Messages and counts reach `context` as usual."""
    # A forked process would share the connection to the database.
    processes = multiprocessing.get_context("spawn")
    ours, theirs = processes.Pipe(duplex=False)
    options = replace(context, log=print)
    process = processes.Process(target=_read, args=(paths, options, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        while not isinstance(parcel := ours.recv(), Context):
            for item in parcel:
                if isinstance(item, str):
                    context.log(item)
                else:
                    url, first_seen, last_seen, hashes, rest = item
                    yield Record(Url(*url), first_seen, last_seen, Hashes(*hashes), *rest)
        vars(context).update(vars(parcel), log=context.log)
    except (EOFError, OSError):
        process.join()
        cause = f"the process that was reading it ended with status {process.exitcode}"
        context.report_unreadable(", ".join(paths), Unreadable(cause))
    finally:
        process.kill()
        process.join()
        ours.close()


def _as_tuples(record: Record) -> tuple[object, ...]:
    """Plain tuples take half as long to unpickle as objects do."""
    return (
        (*record.url,),
        record.first_seen,
        record.last_seen,
        (*record.hashes,),
        _later_fields(record),
    )


def _read(paths: Sequence[str], context: Context, parent: Connection) -> None:
    """Send lists of records and messages, and last of all the context, with its counts."""
    set_up_process()
    from search.ingest.reading import read_file

    outbox: queue.Queue[bytes] = queue.Queue(_PARCELS_AHEAD)
    sender = threading.Thread(target=_send, args=(outbox, parent), daemon=True)
    sender.start()
    parcel: list[object] = []
    path_bytes = 0

    def add(item: Record | str) -> None:
        nonlocal path_bytes
        parcel.append(item if isinstance(item, str) else _as_tuples(item))
        path_bytes += (
            len(item) if isinstance(item, str) else len(item.url.path) + len(item.url.query)
        )
        if len(parcel) >= _PARCEL_ITEMS or path_bytes > _PARCEL_PATH_BYTES:
            outbox.put(pickle.dumps(parcel))
            parcel.clear()
            path_bytes = 0

    context.log = add
    for path in paths:
        for record in read_file(path, context):
            add(record)
    for last in (pickle.dumps(parcel), pickle.dumps(replace(context, log=print)), b""):
        outbox.put(last)
    sender.join()


def _send(outbox: "queue.Queue[bytes]", parent: Connection) -> None:
    with suppress(BrokenPipeError):
        while parcel := outbox.get():
            parent.send_bytes(parcel)
