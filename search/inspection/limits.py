"""The limits of one file's inspection. A file that passes any of them is inspected in part."""

import time
from collections.abc import Callable

MAX_FILE_BYTES = 64 * 2**20
"""Of a file or member that is not an archive."""
MAX_UNHASHED_BYTES = 32 * 2**20
"""Of a file that is too large for a crawl to download whole."""
TOO_LARGE = "it is too large to download, so only its start was read"
MAX_EXPANDED_BYTES = 2**30
"""Of all that is unpacked from one file, at every level together."""
MAX_DEPTH = 8
"""Of archives and compression. A tar.gz is two levels."""
MAX_MEMBERS = 100_000
MAX_MEMBER_PATHS = 10_000
MAX_PATH_CHARACTERS = 1000
MAX_EVIDENCE = 200
MAX_MANIFEST_BYTES = 16 * 2**20
MAX_COMPONENTS = 50_000
MAX_SECONDS = 60
"""Of processor time, so waiting for a slow server does not count."""
IN_MEMORY_BYTES = 16 * 2**20
"""Of a zip or an SQLite database, which are read from their index if they fit."""
MAX_WINDOW_BYTES = 80 * 2**20
"""For decompressing xz or zstd. It is enough for `xz -9`."""
MAX_INNER_WINDOW_BYTES = 10 * 2**20
"""The same, inside another such stream. It is enough for the default levels."""


class Unreadable(Exception):
    """The rest of a file or member cannot be read. The message says why, and quotes no content."""


class OverBudget(Exception):
    """A limit for the whole file has been reached."""


class Budget:
    """What one file has left. Use it on the thread that made it."""

    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        self._is_cancelled = is_cancelled
        self._deadline = time.thread_time() + MAX_SECONDS
        self._bytes = self._members = 0

    def check_time(self) -> None:
        if self._is_cancelled():
            raise OverBudget("the inspection was stopped")
        if time.thread_time() > self._deadline:
            raise OverBudget(f"it takes over {MAX_SECONDS} seconds")

    def count_expanded(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_EXPANDED_BYTES:
            raise OverBudget(f"it expands to over {MAX_EXPANDED_BYTES >> 20:,} MB")
        self.check_time()

    def count_member(self) -> None:
        self._members += 1
        if self._members > MAX_MEMBERS:
            raise OverBudget(f"it has over {MAX_MEMBERS:,} members")
        self.check_time()
