"""`Build`, which describes one package archive, and helpers for the readers that make one."""

import hashlib
import io
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, cast

from search.ingest.source import MAX_EXPANSION
from search.values import InvalidValue
from search.values.hashes import kind_of_hash
from search.values.text import clean_label, quoted, whole_number
from search.values.versions import NPM, parse_name, parse_npm_name, parse_version

MAX_MANIFEST_BYTES = 128 * 2**20
MAX_MANIFEST_LINES = 1_000_000
_MAX_UNPACKED_BYTES = 16 * 2**30
_ALWAYS_UNPACKED_BYTES = 64 * 2**20


class ArchiveMember(NamedTuple):
    path: str
    sha256: bytes | None
    size: int | None
    is_rewritten: bool


@dataclass(kw_only=True)
class Build:
    """One archive as a source describes it. Fields are as in `PackageFile`. None means unknown."""

    package: str
    version: str
    name: str
    type: str
    channel: str | None = None
    summary: str = ""
    build: str = ""
    platform: str = ""
    labels: str | None = None
    built: int | None = None
    uploaded: int | None = None
    size: int | None = None
    downloads: int | None = None
    sha256: bytes | None = None
    md5: bytes | None = None
    url: str = ""
    members: list[ArchiveMember] | None = None
    """None for a channel's metadata, which does not say what is inside."""
    members_are_hashed: bool = False
    """True if we hashed the members ourselves, so that they may correct a manifest's hashes."""
    is_python: bool = False
    dist_info: str = ""

    def __post_init__(self) -> None:
        is_npm = self.ecosystem == NPM
        self.package = parse_npm_name(self.package) if is_npm else parse_name(self.package).lower()
        parse_version(self.version)
        limits = {"name": 500, "type": 30, "build": 200, "platform": 200, "dist_info": 500}
        for field, limit in limits.items():
            value = getattr(self, field)
            if len(value) > limit or not value.isprintable():
                raise InvalidValue(f"{quoted(value)} is not a usable {field}")

    @property
    def ecosystem(self) -> str:
        return NPM if self.type == NPM else ""


class NotAPackage(InvalidValue):
    """The file is of no kind that the catalogue takes."""


def check_lines(name: str, count: int) -> None:
    if count > MAX_MANIFEST_LINES:
        raise InvalidValue(f"its {name} is over the limit of {MAX_MANIFEST_LINES:,} lines")


def count_lines(data: bytes) -> int:
    line_ends = data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
    return line_ends + (data[-1:] not in b"\r\n")


def max_unpacked_bytes(packed_bytes: int) -> int:
    return min(_MAX_UNPACKED_BYTES, max(_ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed_bytes))


def check_unpacked(size: int, most: int) -> None:
    if size > most:
        raise InvalidValue(
            f"it unpacks to over the limit of {MAX_EXPANSION} times its size, or 16 GB"
        )


def text_of(value: Any) -> str:
    """Return a JSON value as text, or "" if it is missing. Anaconda writes that as "None"."""
    return "" if value in (None, "None") else str(value)


def count_of(value: Any) -> int | None:
    return whole_number(text_of(value))


def digest_of(kind: str, value: Any) -> bytes | None:
    return bytes.fromhex(value) if kind_of_hash(text_of(value)) == kind else None


def digest_of_stream(kind: str, stream: IO[bytes]) -> bytes:
    hasher = hashlib.new(kind, usedforsecurity=False)
    hashlib.file_digest(cast(io.BufferedReader, stream), lambda: hasher)
    return hasher.digest()


def labels_of(labels: list[Any]) -> str:
    return ",".join(filter(None, (clean_label(text_of(x).replace(",", " ")) for x in labels)))
