"""Fetch a wheel with the user's own pip, so that its indexes and credentials apply."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from search.values import InvalidValue

_TIMEOUT_SECONDS = 1800
_LIKE_A_PATH = re.compile(r"[/\\]|\.(?:zip|whl|t(?:ar|[gblx]z)|gz|bz2|xz|lz|lzma)$", re.IGNORECASE)


@contextmanager
def fetched_wheels(text: str) -> Iterator[list[Path]]:
    with tempfile.TemporaryDirectory(prefix="filesearch-") as folder:
        # Wheels alone, since pip runs a source distribution's code just to download it.
        options = ["--only-binary=:all:", "--no-deps", "--ignore-requires-python", "--no-input"]
        command = [*_pip(), "download", *options, "--dest", folder, "--", _by_name(text)]
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InvalidValue("pip took over 30 minutes") from None
        wheels = sorted(Path(folder).glob("*.whl"))
        if done.returncode or not wheels:
            errors = re.findall("^ERROR: (.*)", done.stderr, re.MULTILINE)
            raise InvalidValue(f"pip fetched no wheel{f': {errors[-1]}' if errors else ''}")
        yield wheels


def _by_name(text: str) -> str:
    """Accept only a name and a version, since pip would build a folder or an archive."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise InvalidValue("it is not a requirement, such as idna==3.10") from None
    plain = f"{requirement.name}{requirement.specifier}"
    if requirement.url or _LIKE_A_PATH.search(plain):
        raise InvalidValue("--pip takes a name and version; give a wheel's path or URL without it")
    return plain


def _pip() -> list[str]:
    if find_spec("pip"):
        # -P keeps a pip.py in the current folder from being run in its place.
        return [sys.executable, "-P", "-m", "pip"]
    if program := shutil.which("pip3") or shutil.which("pip"):
        return [program]
    raise InvalidValue("pip is not installed")
