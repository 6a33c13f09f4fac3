"""Fetch a tarball with the user's own npm, so that its registries and credentials apply."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from search.values import InvalidValue
from search.values.versions import is_npm_name

_TIMEOUT_SECONDS = 1800
_SPEC = re.compile(r"(@?[^@]+)(?:@([\w^~<>=*][\w.+^~<>=*| -]*))?", re.ASCII)
_PINNED = re.compile(r".+@\d+\.\d+\.\d+(?:[+-][\w.+-]+)?", re.ASCII)
_LIKE_A_FILE = re.compile(r"\.(?:tgz|tar\.gz|tar)(?:@|$)", re.IGNORECASE)


def _is_registry_spec(text: str) -> bool:
    """Whether npm takes this for a registry's package. It would build a folder or a repository."""
    match = _SPEC.fullmatch(text)
    return bool(match and is_npm_name(match[1]) and not _LIKE_A_FILE.search(text))


def is_pinned_spec(text: str) -> bool:
    """Whether it is NAME@VERSION, with one exact version."""
    return _is_registry_spec(text) and bool(_PINNED.fullmatch(text))


@contextmanager
def fetched_tarballs(spec: str) -> Iterator[list[Path]]:
    if not _is_registry_spec(spec):
        raise InvalidValue(
            "--npm takes a name and version, such as lodash@4.17.21; "
            "give a tarball's path or URL without it"
        )
    if not (npm := shutil.which("npm")):
        raise InvalidValue("npm is not installed")
    # In an empty folder, so that no project's settings or files bear on it.
    with tempfile.TemporaryDirectory(prefix="filesearch-") as folder:
        try:
            done = subprocess.run(
                [npm, "pack", "--ignore-scripts", "--", spec],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InvalidValue("npm took over 30 minutes") from None
        tarballs = sorted(Path(folder).glob("*.tgz"))
        if done.returncode or not tarballs:
            codes = re.findall(r"^npm (?:ERR!|error) code (\w+)", done.stderr, re.MULTILINE)
            raise InvalidValue(f"npm fetched no tarball{f': {codes[0]}' if codes else ''}")
        yield tarballs
