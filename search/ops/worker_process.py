"""The worker that `serve` runs beside the site, and starts again if it ends."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

# A worker that cannot start at all is not tried more often than this.
_RESTART_SECONDS = 5


class WorkerProcess:
    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._start()

    def _start(self) -> None:
        command = [sys.executable, sys.argv[0], "worker", "--parent", str(os.getpid())]
        self._process, self._started = subprocess.Popen(command), time.monotonic()

    def restart_if_ended(self) -> None:
        if self._process.poll() is not None and time.monotonic() > self._started + _RESTART_SECONDS:
            self._log(f"The worker (process {self._process.pid}) has ended. Starting another.")
            self._start()

    def stop(self) -> None:
        """Wait until it has stored what it found and given its jobs back."""
        self._process.terminate()
        self._process.wait()
