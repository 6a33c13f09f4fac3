"""Run a command, and measure its time and peak memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

MANAGE = [sys.executable, str(Path(__file__).resolve().parents[1] / "manage.py")]
# A child's peak memory starts at its parent's, so the parent is a small process of its own.
_LAUNCHER = """
import os, sys, time
began = time.monotonic()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    print(time.monotonic() - began, usage.ru_maxrss, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Measured(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def measure(command: Sequence[str], **environment: str) -> Measured:
    """Run a command to its end. It must succeed."""
    inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    with tempfile.NamedTemporaryFile("r") as figures:
        output = subprocess.check_output(
            [sys.executable, "-S", "-c", _LAUNCHER, figures.name, *command],
            stderr=subprocess.DEVNULL,
            env=inherited | environment,
        )
        seconds, kilobytes = map(float, figures.read().split())
    return Measured(seconds, kilobytes / 1024, output.decode(errors="replace"))


@contextmanager
def empty_index() -> Iterator[dict[str, str]]:
    """The environment for a new embedded database, with its tables already made."""
    with tempfile.TemporaryDirectory() as home:
        measure([*MANAGE, "search", "--limit=0"], FILESEARCH_HOME=home)
        yield {"FILESEARCH_HOME": home}
