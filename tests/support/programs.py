"""Find and run the programs and sample files that some tests need."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.servers import find

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT.parent / "shared" / "samples"
MANAGE = [sys.executable, ROOT / "manage.py"]
MANAGE_WITH_FAULTY_EXPORTS = [sys.executable, "-P", ROOT / "tests/support/faulty_exports.py"]


def call(*command, env, **options):
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False, **options)


def need(name):
    """Return the path of a program."""
    return find(name) or unavailable(f"{name} is not installed")


def unavailable(reason):
    """Skip the test. In CI, where everything must run, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def sample(name):
    if not (SAMPLES / name).exists():
        unavailable(f"the real samples are not in {SAMPLES}")
    return SAMPLES / name


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    raise TimeoutError("it never happened")
