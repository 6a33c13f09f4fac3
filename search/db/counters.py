"""Counters for rate limits and request metrics, shared by the web processes on one machine.

They have a small SQLite database of their own, so that a request never waits for an import's lock.
If it fails, the request goes ahead uncounted. prometheus_client's multiprocess mode is not used for
the metrics, because it writes to mapped files, and on a full disk that kills the process.
"""

import logging
import math
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings

_WINDOW_SECONDS = 60
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS spent (client TEXT PRIMARY KEY, until REAL, count INTEGER);
    CREATE INDEX IF NOT EXISTS spent_until ON spent (until);
    CREATE TABLE IF NOT EXISTS total (name TEXT PRIMARY KEY, value REAL);
"""

_log = logging.getLogger(__name__)
_thread = threading.local()


def _connect() -> sqlite3.Connection:
    path = settings.HOME / "counters.sqlite3"
    database = sqlite3.connect(path, timeout=2, isolation_level=None)
    database.executescript(_SCHEMA)
    return database


def prepare() -> None:
    """Create the database and reset the rate limits, before the web processes start."""
    try:
        with closing(_connect()) as database:
            database.execute("DELETE FROM spent")
    except sqlite3.Error as error:
        _log_failure(error)


def _log_failure(error: Exception) -> None:
    _log.error("Rate limits and request metrics are off: counters.sqlite3 failed: %s", error)


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    if getattr(_thread, "process", None) != os.getpid():
        _thread.database, _thread.process = _connect(), os.getpid()
    with _thread.database:
        _thread.database.execute("BEGIN IMMEDIATE")
        yield _thread.database


def count_against_limit(client: str, limit: int) -> int:
    """Count one request. Return the seconds to wait if that makes too many, and otherwise 0."""
    now = time.time()
    try:
        with _transaction() as database:
            database.execute("DELETE FROM spent WHERE until <= ?", [now])
            database.execute(
                "INSERT INTO spent VALUES (?, ?, 1) "
                "ON CONFLICT (client) DO UPDATE SET count = count + 1",
                [client, now + _WINDOW_SECONDS],
            )
            found = database.execute("SELECT until, count FROM spent WHERE client = ?", [client])
            [(until, count)] = found.fetchall()
    except sqlite3.Error as error:
        _log_failure(error)
        return 0
    return math.ceil(float(until) - now) if count > limit else 0


def add(amounts: dict[str, float]) -> None:
    """Add to the named totals."""
    try:
        with _transaction() as database:
            database.executemany(
                "INSERT INTO total VALUES (?, ?) "
                "ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
                amounts.items(),
            )
    except sqlite3.Error as error:
        _log_failure(error)


def totals() -> dict[str, float]:
    with closing(_connect()) as database:
        return dict(database.execute("SELECT name, value FROM total ORDER BY name"))
