"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

MANAGE = [sys.executable, str(Path(__file__).resolve().parents[1] / "manage.py")]


class Measured(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def measure(command: Sequence[str], **environment: str) -> Measured:
    """Run a command to its end. It must succeed."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        began = time.monotonic()
        inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        process = subprocess.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, env=inherited | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Measured(seconds, usage.ru_maxrss / 1024, output.read())


@contextmanager
def empty_index() -> Iterator[dict[str, str]]:
    """The environment for a new embedded database, with its tables already made."""
    with tempfile.TemporaryDirectory() as home:
        measure([*MANAGE, "search", "--limit=0"], FILESEARCH_HOME=home)
        yield {"FILESEARCH_HOME": home}
