"""Python packages."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from packaging.version import InvalidVersion, Version

from search.ecosystems.base import (
    BrokenManifest,
    Ecosystem,
    ManifestKind,
    Named,
    names_and_versions,
    parse_json,
)
from search.values.versions import name_key, version_key

_METADATA_FOLDER = re.compile(r"\.(?:dist-info|egg-info|egg)(?=!?/|$)")
_NAMED_FOLDER = re.compile(
    r"/(\w[\w.]*(?:-[A-Za-z][\w.]*)*)-(\d[\w.!+]*)(?:-py\d[^/]*)?"
    r"\.(?:dist-info/[^/]+|egg-info(?:/[^/]+)?|egg(?:/EGG-INFO/[^/]+)?)$"
)
# A virtual environment links lib64 to lib, and conda links python3.1 to python3.11.
_REAL_LIBRARY = re.compile(r"(.*/lib)/python\d\.(?!1/)\d+t?/")
_PIN = re.compile(r"\s*(\w[\w.-]*)\s*(?:\[[^\]]*\])?[\s(]*===?\s*([\w.!+-]+)(?:[\s;,)\\#]|$)")


def sort_key(version: str) -> bytes | None:
    """Versions from before PEP 440 are ordered by their numbers and words."""
    try:
        return version_key(str(Version(version)))
    except InvalidVersion:
        return version_key(version) if re.search(r"^v?\d|\.", version) else None


def _is_regular(version: str) -> bool:
    try:
        return bool(Version(version))
    except InvalidVersion:
        return False


def _metadata(text: str) -> list[Named]:
    headers = re.split(r"\r?\n\r?\n", text, maxsplit=1)[0]
    found = (re.search(rf"(?im)^{key}:[ \t]*(\S+)\s*$", headers) for key in ("name", "version"))
    return [Named(*(match and match[1] for match in found))]


def _requirements(text: str) -> Iterator[Named]:
    return (Named(*pin.groups()) for pin in map(_PIN.match, text.splitlines()) if pin)


def _toml_lock(text: str) -> list[Named]:
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        line = re.search(r"at line \d+", str(error))
        raise BrokenManifest("it is not valid TOML" + (f", {line[0]}" if line else "")) from None
    if not document.keys() & {"package", "version", "metadata"}:
        raise KeyError("package")
    return names_and_versions(each for each in document.get("package", ()) if not _is_own(each))


def _is_own(package: dict[str, Any]) -> bool:
    """uv lists the project itself among its packages."""
    return bool(package.get("source", {}).keys() & {"editable", "virtual"})


def _pipfile_lock(text: str) -> Iterator[Named]:
    document = parse_json(text)
    for section in (document[key] for key in document.keys() - {"_meta"}):
        for name, package in section.items():
            yield Named(name, package.get("version", "").lstrip("="))


def _named_by_path(path: str) -> Named | None:
    match = _NAMED_FOLDER.search(path) if "-info" in path or ".egg" in path else None
    return Named(*match.groups()) if match else None


def _unit_of(path: str) -> str:
    ends = [match.end() for match in _METADATA_FOLDER.finditer(path)]
    return path[: ends[-1]] if ends else path


def _kind(name: str, pattern: str, parse: Any, *, is_installed: bool = False) -> ManifestKind:
    return ManifestKind(name, "pypi", re.compile(pattern), parse, is_installed)


_INSTALLED = r"(?:\.dist-info/METADATA|\.egg-info|(?:\.egg-info|/EGG-INFO)/PKG-INFO)$"
ECOSYSTEM = Ecosystem(
    "pypi",
    "PyPI",
    "PyPI",
    name_key,
    sort_key,
    manifests=(
        _kind("METADATA", _INSTALLED, _metadata, is_installed=True),
        _kind("requirements.txt", r"requirements(?:/?[^/]*)\.txt$", _requirements),
        _kind("poetry.lock or uv.lock", r"/(?:poetry|uv)\.lock$", _toml_lock),
        _kind("Pipfile.lock", r"/Pipfile\.lock$", _pipfile_lock),
    ),
    manifest_endings=("METADATA", "PKG-INFO", ".egg-info", ".txt", ".lock"),
    query="directory:(*.dist-info/ *.egg-info/ */EGG-INFO/) OR extension:(egg egg-info lock) "
    "OR (extension:txt path:requirements)",
    named_by_path=_named_by_path,
    is_regular=_is_regular,
    unit_of=_unit_of,
    store_root_of=lambda path: match[1] if (match := _REAL_LIBRARY.match(path)) else None,
)
