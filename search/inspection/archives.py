"""List and read the members of zip and tar files. Nothing is extracted to disk."""

import copy
import io
import lzma
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, Self, cast

from search.inspection import limits
from search.inspection.limits import Unreadable
from search.inspection.stream import CHUNK_BYTES, Stream, chunks_of
from search.values.text import decode

_ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08PK")
_UNREAD_FORMATS = re.compile(
    rb"(?P<_7z>7z\xbc\xaf\x27\x1c)|(?P<RAR>Rar!\x1a\x07)|(?P<CAB>MSCF\0\0)|(?P<LZ4>\x04\x22\x4d\x18)"
    rb"|(?P<deb>!<arch>\ndebian)|(?P<RPM>\xed\xab\xee\xdb)|(?P<cpio>07070[127][0-9A-Fa-f]{60})"
    rb"|(?P<lzip>LZIP\x01)|(?P<compress>\x1f\x9d)|(?P<SquashFS>hsqs)|(?P<LZMA>\x5d\0\0[\0\x80])"
)
_ZIP_ZSTANDARD = 93
_ZIP_IS_ENCRYPTED = 1
_MAX_TAR_HEADER_BYTES = 2**20
# What the libraries raise for input that is not as its format requires.
_FAULTS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError),
    *(OSError, ValueError, IndexError, OverflowError, NotImplementedError, RecursionError),
)


class Member(NamedTuple):
    path: str
    chunks: Iterable[bytes]
    must_be_read: bool = True
    """Whether the next member is reached only by reading this one to its end."""


def members_of(stream: Stream, head: bytes) -> Iterator[Member] | None:
    """Return the members, or None if this is not an archive."""
    if head.startswith(_ZIP):
        return _zip_members(stream)
    if _is_tar(head):
        return _tar_members(stream)
    if match := _UNREAD_FORMATS.match(head):
        raise Unreadable(f"the {str(match.lastgroup).lstrip('_')} format is not read")
    return None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS:
        raise Unreadable(f"the {name} archive is broken or cut short") from None


def _is_tar(head: bytes) -> bool:
    if head[257:262] == b"ustar":
        return True
    # The oldest format has no signature, only a checksum in octal.
    if not re.fullmatch(rb"[ 0-7]{6}[\0 0-7][\0 ]", head[148:156]):
        return False
    try:
        return bool(tarfile.TarInfo.frombuf(head[:512], "utf-8", "replace"))
    except tarfile.TarError:
        return False


def _zip_members(stream: Stream) -> Iterator[Member]:
    data = stream.peek(limits.IN_MEMORY_BYTES + 1)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if len(data) <= limits.IN_MEMORY_BYTES else None
    except _FAULTS:
        archive = None
    if archive is None:
        is_cut_short = len(data) <= limits.IN_MEMORY_BYTES
        del data
        yield from _streamed_zip_members(stream)
        if is_cut_short:
            raise Unreadable("the zip archive is broken or cut short")
        return
    for info in archive.infolist():
        if info.file_size or not info.filename.endswith("/"):
            yield Member(info.filename, _zip_member(archive, info), must_be_read=False)
    # `zipfile` does not notice when damage to its index hides the later members.
    stated = data[data.rindex(_ZIP[1]) + 10 :][:2]
    if int.from_bytes(stated, "little") not in (len(archive.infolist()) % 2**16, 2**16 - 1):
        raise Unreadable("the zip archive's index is broken")
    for _ in stream:  # This raises if the zip itself came from a broken stream.
        pass


def _zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    if info.flag_bits & _ZIP_IS_ENCRYPTED:
        raise Unreadable("it is encrypted")
    size = CHUNK_BYTES
    # For these methods, zipfile expands all that it reads at once.
    if info.compress_type in (zipfile.ZIP_BZIP2, _ZIP_ZSTANDARD):
        # Give the compressed bytes, which the caller recognises as a compressed file.
        info = copy.copy(info)
        info.compress_type, info.file_size = zipfile.ZIP_STORED, info.compress_size
        del info.CRC
    elif info.compress_type == zipfile.ZIP_LZMA:
        size = 1
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"zip's compression method {info.compress_type} is not read")
    with _reading("zip"), archive.open(info) as file:
        member = cast(zipfile.ZipExtFile, file)
        while member.peek(size):
            yield member.read1(len(member.peek(size)) if size == 1 else size)


def _streamed_zip_members(stream: Stream) -> Iterator[Member]:
    """Read a zip from its start, since its index is at its end."""
    import stream_unzip  # Slow to import, and seldom needed.

    def checked(chunks: Iterable[bytes]) -> Iterator[bytes]:
        with _reading("zip"):
            try:
                yield from chunks
            except stream_unzip.UnzipError:
                raise EOFError from None

    with _reading("zip"):
        try:
            for name, _, chunks in stream_unzip.stream_unzip(stream):
                yield Member(decode(name), checked(chunks))
        except stream_unzip.PasswordError:
            raise Unreadable("it is encrypted") from None
        except stream_unzip.UnsupportedFeatureError:
            raise Unreadable("the zip archive cannot be read without its index") from None
        except stream_unzip.UnzipError:
            raise EOFError from None


class _TarHeader(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """Raise for a bad header, which `tarfile` would take for the end of the archive."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ in ("EOFHeaderError", "EmptyHeaderError"):
                raise
            raise tarfile.ReadError from None


class _TarSource:
    """Limits what is read for one member's headers, which `tarfile` holds in memory."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.allowance = _MAX_TAR_HEADER_BYTES

    def read(self, size: int) -> bytes:
        self.allowance -= size
        if self.allowance < 0:
            raise tarfile.ReadError
        return self._stream.read(size)


def _tar_members(stream: Stream) -> Iterator[Member]:
    source = _TarSource(stream)

    def content(archive: tarfile.TarFile, info: tarfile.TarInfo) -> Iterator[bytes]:
        with _reading("tar"):
            if info.isreg() and (file := archive.extractfile(info)):
                yield from chunks_of(file.read)

    options = {"tarinfo": _TarHeader, "ignore_zeros": True, "errors": "replace"}
    with (
        _reading("tar"),
        tarfile.open(None, "r|", cast(IO[bytes], source), **options) as archive,  # type: ignore[call-overload]
    ):
        while info := archive.next():
            archive.members.clear()
            source.allowance = info.size + _MAX_TAR_HEADER_BYTES
            if not info.isdir():
                yield Member(info.name, content(archive, info))
            source.allowance = _MAX_TAR_HEADER_BYTES
