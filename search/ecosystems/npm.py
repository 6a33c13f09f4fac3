"""JavaScript packages, as npm, Yarn and pnpm install them."""

import re
from collections.abc import Iterator
from typing import Any

from search.ecosystems.base import BrokenManifest, Ecosystem, ManifestKind, Named, parse_json

_FOLDER = r"(?:@[^/]+/)?[^/.@][^/]*"
# A node_modules among a package's own tests holds fixtures.
_IN_FIXTURES = (
    rf".*/node_modules/{_FOLDER}(?:/(?!node_modules/)[^/]+)*"
    r"/_*(?:tests?|fixtures?|specs?|examples?)_*/(?:.*/)?node_modules/"
)
_INSTALLED = re.compile(rf"^(?!{_IN_FIXTURES}).*/node_modules/{_FOLDER}/package\.json$")
_IN_PNPM_STORE = re.compile(
    rf"(.*/)node_modules/\.pnpm/(@?[^/@]+)@([^/_(]+)[^/]*/node_modules/({_FOLDER})/package\.json"
)
_SEMVER = re.compile(
    r"[v=]?(\d+)(?:\.(\d+))?(?:\.(\d+))?((?:-|(?=[A-Za-z]))[\w.-]+)?(?:[+.]\d*\S*)?"
)
_YARN_ENTRY = re.compile(r'^"?(@?[^\s@#"]+)@(.*):\r?\n((?:[ \t].*\n?)*)', re.MULTILINE)
_PNPM_PACKAGES = re.compile(r"^packages:\r?\n((?:(?:[ \t].*)?\r?\n)*)", re.MULTILINE)
_PNPM_ENTRY = re.compile(r"""^  ['"]?/?(\S.*?)['"]?:(?: \{\})?\r?\n((?:    .*\n)*)""", re.MULTILINE)
_LOCAL = re.compile(r"(?:workspace|link|portal|file|patch):")


def sort_key(version: str) -> tuple[Any, ...] | None:
    """Semantic Versioning's order. A missing minor or patch number is zero."""
    if not (match := _SEMVER.fullmatch(version)) or re.search(r"^[\d.]*\.[xX*]", version):
        return None
    *numbers, prerelease = match.groups("")
    parts = prerelease.removeprefix("-").split(".") if prerelease else []
    identifiers = [(0, int(part)) if part.isdecimal() else (1, part) for part in parts]
    return *(int(number or 0) for number in numbers), not parts, tuple(identifiers)


def _package(text: str) -> list[Named]:
    package = parse_json(text)
    named = Named(package.get("name"), package.get("version"))
    return [named] if any(named) else []


def _split_at_version(text: str) -> Named:
    name, _, version = text[1:].partition("@")
    return Named(text[:1] + name, version)


def _package_lock(text: str) -> Iterator[Named]:
    document = parse_json(text)
    if "packages" not in document:
        if not document.keys() & {"dependencies", "lockfileVersion"}:
            raise KeyError("packages")
        yield from _first_format(document)
    for path, package in document.get("packages", {}).items():
        _, is_dependency, folder = path.rpartition("node_modules/")
        if is_dependency and not package.get("link"):
            yield Named(package.get("name", folder), package.get("version"))


def _first_format(parent: dict[str, Any]) -> Iterator[Named]:
    for name, package in parent.get("dependencies", {}).items():
        version = package.get("version", "")
        if version.startswith("npm:"):
            yield _split_at_version(version.removeprefix("npm:"))
        elif not _LOCAL.match(version):
            yield Named(name, version)
        yield from _first_format(package)


def _field(key: str, lines: str) -> str | None:
    match = re.search(rf"""^ {{2,4}}{key}:? ['"]?([^\s'"]+)""", lines, re.MULTILINE)
    return match[1] if match else None


def _yarn_lock(text: str) -> Iterator[Named]:
    entries = _YARN_ENTRY.findall(text)
    if not (entries or "yarn lockfile" in text or "__metadata:" in text):
        raise BrokenManifest("it does not have the layout of yarn.lock")
    for name, wanted, lines in entries:
        if not _LOCAL.match(wanted):
            alias = re.match(r"npm:(@?[^\s@,\"]+)@", wanted)
            yield Named(alias[1] if alias else name, _field("version", lines))


def _pnpm_lock(text: str) -> Iterator[Named]:
    """Read it by its lines, which pnpm always writes alike. That is far quicker than as YAML."""
    if not (layout := re.search(r"(?m)^lockfileVersion: ['\"]?(\d{1,3})", text)):
        raise BrokenManifest("it does not have the layout of pnpm-lock.yaml")
    for key, lines in _PNPM_ENTRY.findall("".join(_PNPM_PACKAGES.findall(text + "\n"))):
        if int(layout[1]) < 6:
            name, _, version = key.rpartition("/")
        else:
            name, version = _split_at_version(key)
        if not _LOCAL.search(key):
            version = re.split(r"[(_]", version)[0]
            yield Named(_field("name", lines) or name, _field("version", lines) or version)


def _in_store(path: str) -> re.Match[str] | None:
    """pnpm keeps each package in a folder named for it, beside links to its dependencies."""
    match = _IN_PNPM_STORE.fullmatch(path) if "/.pnpm/" in path else None
    return match if match and match[2].replace("+", "/") == match[4] else None


def _named_by_path(path: str) -> Named | None:
    match = _in_store(path)
    return Named(match[4], match[3]) if match and sort_key(match[3]) else None


def _kind(name: str, pattern: str, parse: Any) -> ManifestKind:
    return ManifestKind(name, "npm", re.compile(pattern), parse, is_installed=False)


ECOSYSTEM = Ecosystem(
    "npm",
    "npm",
    "npm",
    str.lower,
    sort_key,
    manifests=(
        ManifestKind("package.json", "npm", _INSTALLED, _package, is_installed=True),
        _kind("package-lock.json", r"/(?:package-lock|npm-shrinkwrap)\.json$", _package_lock),
        _kind("yarn.lock", r"/yarn\.lock$", _yarn_lock),
        _kind("pnpm-lock.yaml", r"/pnpm-lock\.yaml$", _pnpm_lock),
    ),
    manifest_endings=(".json", ".lock", ".yaml"),
    query="filename:(=package.json =package-lock.json =npm-shrinkwrap.json =yarn.lock "
    "=pnpm-lock.yaml)",
    named_by_path=_named_by_path,
    store_root_of=lambda path: match[1] if (match := _in_store(path)) else None,
)
