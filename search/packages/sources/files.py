"""Telling what a file is by its content, and reading the builds that it describes."""

import bz2
import csv
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, cast

from conda_package_streaming.package_streaming import stream_conda_info

from search.ingest.context import Context
from search.ingest.formats.json_stream import broken_json_explained
from search.ingest.source import Source, zstd
from search.packages.builds import MAX_UNPACKED_BYTES, Build, digest_of_stream
from search.packages.sources.conda import read_conda
from search.packages.sources.metadata import channel_in, public_url, read_metadata
from search.packages.sources.wheel import read_wheel
from search.values import InvalidValue
from search.values.text import quoted

# zipfile raises the last two for an encrypted member and an unknown compression.
_BROKEN = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, zstd.ZstdError, EOFError),
    *(csv.Error, lzma.LZMAError, RuntimeError, NotImplementedError),
)


def read_builds(
    file: IO[bytes],
    filename: str,
    place: str,
    context: Context,
    url: str = "",
    is_whole: bool = True,
) -> Iterator[Build]:
    """`is_whole` is false when reading all of the file, just to hash it, would download it."""
    try:
        build = _read_archive(file, filename)
        if build and is_whole:
            _check_whole(file, build)
    except _BROKEN as error:
        raise InvalidValue(f"the archive is broken: {error}") from error
    if build is None:
        yield from _read_json(file, place, context, url)
        return
    build.size, build.url = file.seek(0, io.SEEK_END), public_url(url)
    if build.type == "conda":
        build.channel = channel_in(build.url, build)
    if is_whole:
        build.sha256, build.md5 = _digest(file, "sha256"), _digest(file, "md5")
    yield build


def _read_archive(file: IO[bytes], filename: str) -> Build | None:
    signature = file.read(3)
    file.seek(0)
    if signature == b"BZh":
        with bz2.open(file) as unpacked:
            is_json = unpacked.read(4).lstrip(b"\xef\xbb\xbf")[:1] == b"{"
        file.seek(0)
        return None if is_json else read_conda(stream_conda_info(".tar.bz2", file), ".tar.bz2")
    if not signature.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(file)
    parts = [name for name in archive.namelist() if name.startswith("info-") and "/" not in name]
    if len(parts) == 1 and parts[0].endswith(".tar.zst"):
        # The library looks for the part by the archive's name, and a file can be renamed.
        own_name = parts[0].removeprefix("info-").removesuffix(".tar.zst") + ".conda"
        return read_conda(stream_conda_info(own_name, file), ".conda")
    return read_wheel(archive, filename)


def _check_whole(file: IO[bytes], build: Build) -> None:
    """A broken copy's own size and hashes would keep the sound one out of the catalogue."""
    file.seek(0)
    if build.name.endswith(".tar.bz2"):
        with bz2.open(file) as unpacked:
            is_too_large = unpacked.seek(MAX_UNPACKED_BYTES) == MAX_UNPACKED_BYTES
    else:
        archive = zipfile.ZipFile(file)
        is_too_large = sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES
        if not is_too_large and (damaged := archive.testzip()):
            raise zipfile.BadZipFile(f"{quoted(damaged)} is damaged")
    if is_too_large:
        raise InvalidValue("it unpacks to over the limit of 16 GB")


def _read_json(file: IO[bytes], place: str, context: Context, url: str) -> Iterator[Build]:
    def reopen() -> Source:
        file.seek(0)
        return Source(place, cast(io.BufferedIOBase, file), context)

    if not reopen().head.lstrip().startswith("{"):
        raise InvalidValue("it is not a wheel, a conda package, or a channel's JSON")
    with broken_json_explained():
        yield from read_metadata(
            lambda: reopen().as_utf8(),
            url,
            lambda entry, cause: context.reject(f"{place}, {entry}", cause),
        )


def _digest(file: IO[bytes], kind: str) -> bytes:
    file.seek(0)
    return digest_of_stream(kind, file)
