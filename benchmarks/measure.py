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
# A child's peak memory starts at its parent's, so the parent is a small process of its own. The
# kernel keeps the peak of the largest process, so the sum for all of them is sampled.
_LAUNCHER = """
import os, sys, threading, time

def kilobytes(pid):
    try:
        with open(f"/proc/{pid}/statm") as status:
            total = int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children") as children:
                total += sum(map(kilobytes, children.read().split()))
        return total
    except OSError:
        return 0

def watch():
    while True:
        time.sleep(0.2)
        sums.append(kilobytes(pid))

began, sums = time.monotonic(), []
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
threading.Thread(target=watch, daemon=True).start()
_, status, usage = os.wait4(pid, 0)
with open(sys.argv[1], "w") as figures:
    print(time.monotonic() - began, max([usage.ru_maxrss, *sums]), file=figures)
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
