"""Read a conda archive, .conda or .tar.bz2, from its info/paths.json and its files."""

import shlex
import tarfile
from collections.abc import Iterator
from typing import Any

import orjson

from search.packages.builds import (
    MAX_MANIFEST_BYTES,
    ArchiveMember,
    Build,
    check_lines,
    check_unpacked,
    count_lines,
    count_of,
    digest_of,
    digest_of_stream,
    text_of,
)
from search.packages.install_paths import install_path_of, is_rewritten, release_of
from search.values import InvalidValue
from search.values.text import storable
from search.values.times import is_representable

_INDEX, _PATHS, _ABOUT, _HAS_PREFIX = _WANTED = (
    "info/index.json",
    "info/paths.json",
    "info/about.json",
    "info/has_prefix",
)

Entries = Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]


def describe(record: dict[str, Any], filename: str, subdir: str) -> Build:
    """Make a build from the keys that index.json, repodata.json and Anaconda's `attrs` share."""
    subdir = text_of(record.get("subdir")) or subdir
    built = count_of(record.get("timestamp"))
    return Build(
        package=text_of(record.get("name")),
        version=text_of(record.get("version")),
        name=f"{subdir}/{filename}" if subdir else filename,
        type="conda",
        build=text_of(record.get("build")),
        platform=subdir,
        # Milliseconds, unless it is small enough to be seconds.
        built=next((t for t in (built, built // 1000) if is_representable(t)), None)
        if built
        else None,
        size=count_of(record.get("size")),
        sha256=digest_of("sha256", record.get("sha256")),
        md5=digest_of("md5", record.get("md5")),
    )


def read_conda(entries: Entries, ending: str, most_bytes: int, is_whole: bool) -> Build:
    """Read an archive's build. With `is_whole`, hash its files, which outrank the manifest."""
    info, payload = _read_entries(entries, most_bytes, is_whole)
    if _INDEX not in info:
        raise InvalidValue(f"it has no {_INDEX}, so it is not a conda package")
    index = _json(info, _INDEX)
    filename = "{}-{}-{}".format(*(index.get(key) for key in ("name", "version", "build")))
    build = describe(index, filename + ending, "noarch" if index.get("noarch") else "")
    if _ABOUT in info:
        build.summary = text_of(_json(info, _ABOUT).get("summary"))
    if _PATHS in info:
        hashed = {file.path: file for file in payload}
        build.members = [
            hashed.get(member.path, member)._replace(is_rewritten=member.is_rewritten)
            for member in _listed(_json(info, _PATHS).get("paths"))
        ]
        build.members_are_hashed = is_whole
    elif payload:
        build.members = _with_placeholders(payload, info.get(_HAS_PREFIX, b""))
    else:
        raise InvalidValue(f"it has no {_PATHS}")

    targets = (install_path_of(member.path, "conda", True) for member in build.members)
    folders = {t.path.partition("/")[0] for t in targets if t and t.is_under_root}
    build.dist_info = min(filter(release_of, folders), default="")
    build.is_python = bool(build.dist_info) or index.get("noarch") == "python"
    return build


def _read_entries(
    entries: Entries, most_bytes: int, is_whole: bool
) -> tuple[dict[str, bytes], list[ArchiveMember]]:
    """Read the info files and hash the others. Without `is_whole`, stop at the manifest."""
    info: dict[str, bytes] = {}
    payload = []
    for archive, entry in entries:
        path = storable(entry.name).removeprefix("./")
        if not (is_whole or path.startswith("info/")) and {_INDEX, _PATHS} <= info.keys():
            break
        check_unpacked(entry.offset_data + entry.size, most_bytes)
        stream = archive.extractfile(entry) if entry.isfile() else None
        if stream and path in _WANTED:
            if entry.size > MAX_MANIFEST_BYTES:
                raise InvalidValue(f"its {path} is over the limit of 128 MB")
            info[path] = stream.read()
            # JSON has no lines to go by, so it is the paths that are counted.
            is_json = path.endswith(".json")
            check_lines(path, info[path].count(b'"_path"') if is_json else count_lines(info[path]))
        elif stream and not path.startswith("info/"):
            digest = digest_of_stream("sha256", stream)
            payload.append(ArchiveMember(path, digest, entry.size, is_rewritten(path)))
            check_lines("list of files", len(payload))
    return info, payload


def _json(info: dict[str, bytes], name: str) -> dict[str, Any]:
    try:
        value = orjson.loads(info[name])
    except orjson.JSONDecodeError:
        value = None
    if not isinstance(value, dict):
        raise InvalidValue(f"its {name} is not a JSON object")
    return value


def _listed(paths: Any) -> list[ArchiveMember]:
    if not isinstance(paths, list) or not all(isinstance(p, dict) and "_path" in p for p in paths):
        raise InvalidValue(f"its {_PATHS} does not list paths")
    return [
        ArchiveMember(
            path := storable(str(entry["_path"])),
            digest_of("sha256", entry.get("sha256")),
            count_of(entry.get("size_in_bytes")),
            # A link's hash is that of its target, which may be rewritten, or another package's.
            is_rewritten(path)
            or bool(entry.get("prefix_placeholder"))
            or entry.get("path_type") == "softlink",
        )
        for entry in paths
        if entry.get("path_type") != "directory"
    ]


def _with_placeholders(payload: list[ArchiveMember], has_prefix: bytes) -> list[ArchiveMember]:
    """List the paths in has_prefix, whose lines are a path or `placeholder mode path`."""
    lines = has_prefix.decode("utf-8", "replace").splitlines()
    paths = {
        *lines,
        *(words[-1].strip('"') for x in lines if (words := shlex.split(x, posix=False))),
    }
    return [m._replace(is_rewritten=True) if m.path in paths else m for m in payload]
