"""Read a wheel, from its RECORD and its files."""

import base64
import csv
import io
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.parser import HeaderParser
from functools import partial

from search.packages.builds import (
    MAX_MANIFEST_BYTES,
    ArchiveMember,
    Build,
    check_lines,
    count_lines,
    count_of,
    digest_of_stream,
)
from search.packages.install_paths import is_rewritten
from search.values import InvalidValue
from search.values.text import storable
from search.values.times import to_seconds
from search.values.versions import name_key


def read_wheel(archive: zipfile.ZipFile, filename: str, is_whole: bool) -> Build:
    """Read a wheel's build. Hash its files with `is_whole`, or if their sizes contradict RECORD."""
    records = [
        name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/RECORD", name)
    ]
    if len(records) != 1:
        raise InvalidValue("it is neither a conda package nor a wheel with one .dist-info/RECORD")
    folder = records[0].removesuffix("/RECORD")
    metadata = HeaderParser().parsestr(_text(archive, f"{folder}/METADATA"))
    tags = HeaderParser().parsestr(_text(archive, f"{folder}/WHEEL")).get_all("Tag") or []
    tag = compress_tags(tags)
    if not re.fullmatch(r"(?:[\w.+!]+-){4,5}[\w.]+\.whl", filename):
        filename = f"{folder.removesuffix('.dist-info')}-{tag}.whl"
    members = read_record(_text(archive, records[0]), partial(_hash_member, archive))
    files = {_path_of(file.filename): file for file in archive.infolist() if not file.is_dir()}
    sizes = {member.path: member.size for member in members}
    is_stale = any(
        sizes.get(path, -1) not in (None, file.file_size) and not _is_signature(path, folder)
        for path, file in files.items()
    )
    if is_whole or is_stale:
        hashed = {
            path: ArchiveMember(
                path, _hash_member(archive, file.filename), file.file_size, is_rewritten(path)
            )
            for path, file in files.items()
            if path != records[0] and not _is_signature(path, folder)
        }
        members = list(({member.path: member for member in members} | hashed).values())
    return Build(
        package=name_key(str(metadata.get("Name", "")).strip()),
        version=str(metadata.get("Version", "")).strip(),
        summary=str(metadata.get("Summary", "")).removeprefix("UNKNOWN"),
        name=filename,
        type="wheel",
        build=tag.rpartition("-")[0],
        platform=platform_of(tag),
        built=_built(archive.getinfo(records[0])),
        members=members,
        members_are_hashed=is_whole or is_stale,
        is_python=True,
        dist_info=folder,
    )


def _path_of(name: str) -> str:
    return storable(name).replace("\\", "/").removeprefix("./")


def _is_signature(path: str, folder: str) -> bool:
    """Whether a path is a signature of RECORD, which RECORD cannot list."""
    return path.startswith(f"{folder}/RECORD.")


def compress_tags(tags: list[str]) -> str:
    """Join tags as a wheel's name does: py2-none-any and py3-none-any give py2.py3-none-any."""
    columns = zip(*(str(tag).strip().split("-") for tag in tags), strict=False)
    return "-".join(".".join(dict.fromkeys(column)) for column in columns)


def platform_of(tag: str) -> str:
    """The first platform that a tag or a wheel's name gives. Any others are usually aliases."""
    return tag.rpartition("-")[2].partition(".")[0]


def read_record(text: str, hash_member: Callable[[str], bytes | None]) -> list[ArchiveMember]:
    members = []
    rows = csv.reader(io.StringIO(text, newline=""))
    for row in filter(None, rows):
        if len(row) != 3:
            raise InvalidValue(f"line {rows.line_num} of RECORD is not a path, a hash and a size")
        path = _path_of(row[0])
        algorithm, _, encoded = row[1].partition("=")
        if not path.endswith("/"):
            if algorithm == "sha256":
                digest: bytes | None = _digest(encoded, rows.line_num)
            else:
                # RECORD may use a stronger hash.
                digest = hash_member(row[0]) if algorithm else None
            members.append(ArchiveMember(path, digest, count_of(row[2]), is_rewritten(path)))
    return members


def _hash_member(archive: zipfile.ZipFile, name: str) -> bytes | None:
    with suppress(KeyError), archive.open(name) as member:
        return digest_of_stream("sha256", member)
    return None


def _digest(encoded: str, line_number: int) -> bytes:
    # The standard says base64, but some build tools have written hex.
    with suppress(ValueError):
        if len(encoded) == 64:
            return bytes.fromhex(encoded)
        if len(digest := base64.urlsafe_b64decode(encoded + "==")) == 32:
            return digest
    raise InvalidValue(f"line {line_number} of RECORD has a broken hash")


def _text(archive: zipfile.ZipFile, name: str) -> str:
    try:
        with archive.open(name) as member:
            data = member.read(MAX_MANIFEST_BYTES + 1)
    except KeyError:
        raise InvalidValue(f"it has no {name.rpartition('/')[2]}") from None
    if len(data) > MAX_MANIFEST_BYTES:
        raise InvalidValue(f"its {name.rpartition('/')[2]} is over the limit of 128 MB")
    check_lines(name.rpartition("/")[2], count_lines(data))
    return data.decode("utf-8-sig", "replace")


def _built(record: zipfile.ZipInfo) -> int | None:
    # Reproducible builds stamp a fixed day, which is not when they were built.
    if record.date_time[0] <= 1980 or record.date_time[3:] == (0, 0, 0):
        return None
    with suppress(ValueError):
        return to_seconds(datetime(*record.date_time, tzinfo=UTC))
    return None
