"""Finding the outside programs that some tests need."""

import glob
import os
import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT.parent / "shared" / "samples"
_OTHER_NAMES = {"chromium": ["chromium-browser", "google-chrome"]}


def find(name):
    postgresql = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", *postgresql])
    found = (shutil.which(n, path=path) for n in [name, *_OTHER_NAMES.get(name, [])])
    return next(filter(None, found), None)


def need(name):
    """The program's path. Without it the test is skipped, or in CI fails."""
    if path := find(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def sample(name):
    if not (SAMPLES / name).exists():
        pytest.skip(f"the sample {name} is not beside this clone")
    return SAMPLES / name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError("it never happened")


def wait_for_port(port, process):
    for _ in range(600):
        assert process.poll() is None, f"{process.args[0]} ended before it listened"
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except OSError:
            time.sleep(0.05)
    raise TimeoutError(f"{process.args[0]} never listened on {port}")


if __name__ == "__main__" and not find(sys.argv[1]):
    sys.exit(f"Not run: {sys.argv[1]} is not installed.")
