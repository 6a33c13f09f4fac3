"""A worker that keeps running, in the test's own process."""

import threading
from contextlib import contextmanager

from django.db import connections

from search.jobs.worker import Worker


@contextmanager
def worker_thread():
    """Yields the lines that it logs."""
    lines = []
    worker = Worker(lines.append)

    def work():
        try:
            worker.run_forever()
        finally:
            connections.close_all()

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield lines
    finally:
        worker.stop()
        thread.join()
