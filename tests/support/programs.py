"""Finding the outside programs that some tests need."""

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
    return find(name) or missing(name)


def missing(name):
    """The test is skipped, or in CI fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def sample(name):
    if not (SAMPLES / name).exists():
        pytest.skip(f"the sample {name} is not beside this clone")
    return SAMPLES / name


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError("it never happened")
