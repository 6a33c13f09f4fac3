"""Recognise a package source by its content, and read the builds that it describes."""

import bz2
import csv
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, cast

from search.ecosystems.maven import ARCHIVE_ENDINGS
from search.ingest.context import Context
from search.ingest.formats.json_stream import broken_json_explained
from search.ingest.source import Source
from search.packages.builds import (
    Build,
    NotAPackage,
    check_unpacked,
    digest_of_stream,
    max_unpacked_bytes,
)
from search.packages.sources.conda import Entries, read_conda
from search.packages.sources.metadata import channel_in, public_url, read_metadata
from search.packages.sources.tarball import read_tarball
from search.packages.sources.wheel import read_wheel
from search.values import InvalidValue
from search.values.compression import zstd
from search.values.json_limits import LimitedJson
from search.values.text import quoted

# zipfile raises the last two for an encrypted member and an unknown compression.
_BROKEN = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, zstd.ZstdError, EOFError),
    *(csv.Error, gzip.BadGzipFile, lzma.LZMAError, RuntimeError, NotImplementedError),
)


def read_builds(
    file: IO[bytes],
    filename: str,
    place: str,
    context: Context,
    url: str = "",
    is_whole: bool = True,
) -> Iterator[Build]:
    """Yield a file's builds. `is_whole` is false if hashing the file would mean downloading it."""
    try:
        build = _read_archive(file, filename, is_whole)
    except _BROKEN as error:
        raise InvalidValue(f"the archive is broken: {error}") from error
    if build is None and filename.endswith(".tgz"):
        raise NotAPackage("it is not an npm tarball, which has a package.json in its top folder")
    if build is None:
        yield from _read_json(file, place, context, url)
        return
    build.size, build.url = file.seek(0, io.SEEK_END), public_url(url)
    if build.type == "conda":
        build.channel = channel_in(build.url, build)
    if is_whole:
        build.sha256, build.md5 = _digest(file, "sha256"), _digest(file, "md5")
    yield build


def _read_archive(file: IO[bytes], filename: str, is_whole: bool) -> Build | None:
    """Read a wheel, a conda package or an npm tarball. None for any other file.

    A whole archive is checked to its end, since a broken copy's hashes would keep out a good one.
    """
    most = max_unpacked_bytes(file.seek(0, io.SEEK_END))
    file.seek(0)
    signature = file.read(3)
    file.seek(0)
    if signature == b"BZh":
        with bz2.open(file) as unpacked:
            if unpacked.read(4).lstrip(b"\xef\xbb\xbf")[:1] == b"{":
                return None
            if is_whole:
                check_unpacked(unpacked.seek(most + 1), most)
            unpacked.seek(0)
            return read_conda(_entries_in(unpacked), ".tar.bz2", most, is_whole)
    if signature.startswith(b"\x1f\x8b"):
        return _read_gzip(file, filename, most)
    if not signature.startswith(b"PK"):
        return None
    if filename.lower().endswith(ARCHIVE_ENDINGS):
        raise NotAPackage(
            "the catalogue takes no Java archives, and component: needs none: "
            "it finds them when their folder or server is inspected"
        )
    archive = zipfile.ZipFile(file)
    check_unpacked(sum(member.file_size for member in archive.infolist()), most)
    infos, payloads = (_conda_parts(archive, kind) for kind in ("info", "pkg"))
    if len(infos) != 1:
        return read_wheel(archive, filename, is_whole)
    if is_whole and (damaged := archive.testzip()):
        raise zipfile.BadZipFile(f"{quoted(damaged)} is damaged")
    parts = infos + payloads * is_whole
    entries = chain.from_iterable(_entries_of(archive, part, most) for part in parts)
    return read_conda(entries, ".conda", most, is_whole)


def _read_gzip(file: IO[bytes], filename: str, most_bytes: int) -> Build | None:
    with gzip.open(file) as unpacked:
        try:
            first = tarfile.TarInfo.frombuf(unpacked.read(tarfile.BLOCKSIZE), "utf-8", "replace")
        except tarfile.HeaderError:
            return None
        # Python's source distributions are named so, and some of them hold a package.json.
        if filename.endswith(".tar.gz") and first.name.partition("/")[0] != "package":
            return None
        check_unpacked(unpacked.seek(most_bytes + 1), most_bytes)
        unpacked.seek(0)
        return read_tarball(_entries_in(unpacked), most_bytes)


def _conda_parts(archive: zipfile.ZipFile, kind: str) -> list[str]:
    return [name for name in archive.namelist() if re.fullmatch(rf"{kind}-[^/]*\.tar\.zst", name)]


def _entries_of(archive: zipfile.ZipFile, part: str, most_bytes: int) -> Entries:
    # tarfile would read a header of any length into memory.
    with zstd.open(archive.open(part)) as unpacked:
        check_unpacked(unpacked.seek(most_bytes + 1), most_bytes)
    with zstd.open(archive.open(part)) as unpacked:
        yield from _entries_in(unpacked)


def _entries_in(unpacked: Any) -> Entries:
    with tarfile.open(fileobj=unpacked, mode="r|") as archive:
        yield from ((archive, entry) for entry in archive)


def _read_json(file: IO[bytes], place: str, context: Context, url: str) -> Iterator[Build]:
    def reopen() -> Source:
        file.seek(0)
        return Source(place, cast(io.BufferedIOBase, file), context)

    if not reopen().head.lstrip().startswith("{"):
        raise NotAPackage("it is not a wheel, a conda package, an npm tarball, or a channel's JSON")
    with broken_json_explained():
        yield from read_metadata(
            lambda: LimitedJson(reopen().as_utf8(), has_items=False),
            url,
            lambda entry, cause: context.reject(f"{place}, {entry}", cause),
        )


def _digest(file: IO[bytes], kind: str) -> bytes:
    file.seek(0)
    return digest_of_stream(kind, file)
