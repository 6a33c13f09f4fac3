"""Read an npm tarball, as npm would unpack it."""

import hashlib
import json
import re
from typing import IO, Any

from search.packages.builds import (
    MAX_MANIFEST_BYTES,
    ArchiveMember,
    Build,
    check_lines,
    check_unpacked,
    text_of,
)
from search.packages.install_paths import NPM_MANIFEST
from search.packages.sources.conda import Entries
from search.values import InvalidValue
from search.values.text import storable
from search.values.versions import NPM

_CHUNK_BYTES = 2**16
_CRLF_SHEBANG = re.compile(rb"(#![^\n]+)\r\n")
# npm renames the first to the second.
_RENAMED = {".gitignore", ".npmignore"}


def read_tarball(entries: Entries, most_bytes: int) -> Build | None:
    """Read a tarball's build. None if it is not an npm package."""
    files: dict[str, list[ArchiveMember]] = {}
    manifest = None
    for archive, entry in entries:
        check_unpacked(entry.offset_data + entry.size, most_bytes)
        path = _installed_path(entry.name)
        if not (stream := archive.extractfile(entry) if path and entry.isfile() else None):
            continue
        if path == NPM_MANIFEST and entry.size > MAX_MANIFEST_BYTES:
            raise InvalidValue(f"its {path} is over the limit of 128 MB")
        head = stream.read(MAX_MANIFEST_BYTES if path == NPM_MANIFEST else _CHUNK_BYTES)
        manifest = head if path == NPM_MANIFEST else manifest
        files[path] = _members(path, entry.size, head, stream)
        check_lines("list of files", len(files))
    if manifest is None:
        return None
    package = _parse(manifest)
    name, version = text_of(package.get("name")), text_of(package.get("version"))
    return Build(
        package=name,
        version=version,
        summary=text_of(package.get("description")),
        name=f"{name.removeprefix('@').replace('/', '-')}-{version}.tgz",
        type=NPM,
        members=[member for forms in files.values() for member in forms],
    )


def _installed_path(name: str) -> str:
    """Drop the top folder, whatever it is called. Return "" for what npm would not unpack."""
    parts = [part for part in storable(name).split("/")[1:] if part not in ("", ".")]
    return "" if ".." in parts else "/".join(parts)


def _members(path: str, size: int, head: bytes, rest: IO[bytes]) -> list[ArchiveMember]:
    """Hash a file. npm drops the CR from a script's first line, so that has a second form."""
    hashers = [hashlib.sha256(head)]
    if shebang := _CRLF_SHEBANG.match(head):
        hashers.append(hashlib.sha256(shebang[1] + b"\n" + head[shebang.end() :]))
    while chunk := rest.read(_CHUNK_BYTES):
        for hasher in hashers:
            hasher.update(chunk)
    shipped = ArchiveMember(path, hashers[0].digest(), size, path.rpartition("/")[2] in _RENAMED)
    return [shipped, *(ArchiveMember(path, h.digest(), size - 1, True) for h in hashers[1:])]


def _parse(manifest: bytes) -> dict[str, Any]:
    try:
        package = json.loads(manifest.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        package = None
    if not (isinstance(package, dict) and package.get("name") and package.get("version")):
        raise InvalidValue(f"its {NPM_MANIFEST} does not give a name and a version")
    return package
