"""Where installers put a package's files, and which files they add or change."""

import hashlib
import re
from typing import NamedTuple

from search.values.versions import Release, name_key

NPM_MANIFEST = "package.json"

# SHA256s of the INSTALLER files written by distributors, who may have patched the project.
REPACKAGERS = {
    hashlib.sha256(name + ending).digest()
    for name in (b"conda", b"debian", b"rpm")
    for ending in (b"", b"\n", b"\r\n")
}

_SITE = r"(?:lib(?:64)?/(?:python|pypy)[^/]*|[Ll]ib)/(?:site|dist)-packages/"
_SITE_IN_CONDA = re.compile(f"site-packages/|{_SITE}")
_SITE_IN_ROOT = re.compile(f"(?<=/){_SITE}$")
_WHEEL_DATA = re.compile(r"[^/]+\.data/([^/]+)/(.+)", re.DOTALL)
_REWRITTEN = re.compile(
    r"\.py[co]$|\.dist-info/(?:RECORD|INSTALLER|REQUESTED|direct_url\.json)$"
    r"|^[^/]+\.data/scripts/|^python-scripts/"
)
_DIST_INFO = re.compile(
    r"([A-Za-z0-9][A-Za-z0-9_.-]{0,199}?)-([0-9][A-Za-z0-9_.+!]{0,99}(?:-[0-9]+)?)"
    r"(?:\.dist-info|(?:-py[0-9.]+)?\.egg-info)"
)
_NPM_FOLDER = re.compile(r"(?:.*/)?node_modules/((?:@[^/]+/)?[^/.@][^/]*)/", re.DOTALL)
_CACHED = re.compile(r"(.*/)__pycache__/([^/]+?)\.(?:cpython|pypy|graalpy)[^/]*\.pyc", re.DOTALL)


class InstallPath(NamedTuple):
    """Where a member is installed, relative to the root or else to the environment's prefix."""

    path: str
    is_under_root: bool


def install_path_of(path: str, archive_type: str, is_python: bool) -> InstallPath | None:
    """Return where an archive's member is installed, or None if that cannot be known.

    The root is site-packages for a Python package, its own folder for an npm package, and the
    environment's prefix for any other.
    """
    if archive_type == "wheel":
        data = _WHEEL_DATA.fullmatch(path)
        if not data or data[1] in {"purelib", "platlib"}:
            return InstallPath(data[2] if data else path, True)
        return InstallPath(data[2], False) if data[1] == "data" else None
    if not is_python:
        return InstallPath(path, True)
    site = _SITE_IN_CONDA.match(path)
    return InstallPath(path[site.end() :], True) if site else InstallPath(path, False)


def prefix_of(site_packages: str) -> str | None:
    """Return the folder of the environment that holds this site-packages folder."""
    site = _SITE_IN_ROOT.search(site_packages)
    return site_packages[: site.start()] if site else None


def npm_folder_of(path: str) -> str:
    """Return the innermost package folder under node_modules that a path lies in, if any."""
    match = _NPM_FOLDER.match(path)
    return match[0] if match else ""


def is_rewritten(path: str) -> bool:
    return bool(_REWRITTEN.search(path))


def source_of(path: str) -> str | None:
    """Return the path of the source file for a bytecode file, or None for any other file."""
    if not path.endswith((".pyc", ".pyo")):
        return None
    cached = _CACHED.fullmatch(path)
    return f"{cached[1]}{cached[2]}.py" if cached else path[:-1]


def release_of(folder: str) -> Release | None:
    """Return the release that a `.dist-info` or `.egg-info` folder is named for."""
    match = _DIST_INFO.fullmatch(folder)
    # Older tools wrote the version 1.0-1 as 1.0_1 in a folder's name.
    return Release(name_key(match[1]), re.sub("_(?=[0-9]+$)", "-", match[2])) if match else None
