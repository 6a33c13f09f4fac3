"""A pool of processes that use the same database as this one."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

import django
from django.conf import settings
from django.db import connection


@contextmanager
def process_pool(size: int) -> Iterator[ProcessPoolExecutor]:
    """No process starts until there is work for it. If one is killed, this raises `OSError`."""
    # A forked process would share this one's connection.
    spawning = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(size, spawning, _start, (connection.settings_dict,))
    try:
        yield pool
    except BrokenExecutor:
        raise OSError("a process that was sharing the work was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(database: dict[str, Any]) -> None:
    set_up_process()
    settings.DATABASES["default"].update(database)


def set_up_process() -> None:
    """Prepare a process that `multiprocessing` has spawned. It ends when its parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    django.setup()
    gc.freeze()
    # Its work makes many small objects with no cycles.
    gc.set_threshold(100_000)
    gc.enable()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
