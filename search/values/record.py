"""The record: one observation, as it is imported and as it is output."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from search.values import InvalidValue
from search.values.columns import Choice, Flag, Labels, Number, columns_of, stored
from search.values.countries import country_name
from search.values.hashes import Hashes
from search.values.hosts import decoded_host
from search.values.inspection import FULL, PARTIAL, Evidence, Inspection, secrets_among
from search.values.text import decode, quoted
from search.values.times import format_iso
from search.values.urls import Url
from search.values.versions import Release


class Status(IntEnum):
    PRESENT = 0
    GONE = 1
    REPLACED = 2

    @property
    def word(self) -> str:
        return self.name.lower()


STATUS_WORDS = [status.word for status in Status]


def parse_status(text: str) -> Status:
    try:
        return Status[text.upper()]
    except KeyError:
        raise InvalidValue(f"{quoted(text)} is not present, gone or replaced") from None


class Refusal(IntEnum):
    """How a file's own URL last refused it. A listing or a folder cannot lift a refusal."""

    LISTED = 1
    """It refused a file that a listing or a folder names. `refused:true` finds these."""
    DENIED = 2
    """It answered 401 or 403 for a file that nothing names any more, but that may still exist."""
    MISSING = 3
    """It says that there is no such file, and nothing has named one since."""


class HostFacts(NamedTuple):
    """A host's address, country and network."""

    ip: str | None = None
    country_code: str | None = None
    asn: int | None = None
    organization: str | None = None


class Expectation(NamedTuple):
    """The content that a package ships at the path of an altered file."""

    sha256: bytes
    release: Release


@dataclass(slots=True)
class Record:
    """One observation, with validated values. Times are seconds since 1970, and None is unknown."""

    url: Url
    first_seen: int
    last_seen: int
    hashes: Hashes = Hashes()
    facts: HostFacts = HostFacts()
    mime: str | None = None
    size: int | None = None
    size_is_exact: bool = True
    modified: int | None = None
    modified_is_exact: bool = True
    status: Status = Status.PRESENT
    refusal: Refusal | None = None
    packages: tuple[Release, ...] = ()
    expected: Expectation | None = None
    evidence: tuple[Evidence, ...] = ()
    inspection_gap: str = ""
    id: int = 0
    """The observation's id, in a record that was read from the index."""

    # Declared columns. To add one, declare it after the last, and make a migration.
    is_unlisted: bool | None = stored(
        Flag(
            key="unlisted",
            help="True for a file that still answers, though no listing names it.",
            search_help="Whether it still answers, though no listing names it.",
            example="unlisted:true",
            section="Monitoring",
        )
    )
    # `set_inspection` fills these, and `query.field_types.inspection` searches them.
    inspector: int | None = stored(Number(is_per_content=True))
    inspected: str | None = stored(Choice(choices=(FULL, PARTIAL), is_per_content=True))
    is_judged: bool | None = stored(Flag(is_per_content=True))
    secret_kinds: tuple[str, ...] | None = stored(Labels(is_per_content=True))
    content_labels: tuple[str, ...] | None = stored(Labels(is_per_content=True))
    own_labels: tuple[str, ...] | None = stored(Labels())
    """For a file that is too large to hash: `partial`, `secret.KIND` and `content.LABEL`."""

    # What the writer needs to know about the source.
    is_measured: bool = False
    """We read the content ourselves, so the hashes are certain and the media type detected."""
    hash_is_unsure: bool = False
    """The hash may be of compressed bytes, so it does not prove a change."""
    is_answer: bool = False
    """The URL was just requested, so `refusal` replaces the stored one, even if None."""
    is_dated: bool = True
    """False if the source gave no time, so that the time of the import is used."""
    is_sample: bool = False
    inspection: Inspection | None = None
    listing_key: int | None = None
    """Only a crawl sets it. Later crawls may ask for such a file once it is no longer listed."""
    source: str = ""
    """Where it was read, for messages: `files.csv, line 7`."""

    @property
    def is_refused(self) -> bool:
        return self.refusal == Refusal.LISTED

    def set_inspection(self, inspection: Inspection) -> None:
        """Add the result of inspecting the file. Set the hashes first."""
        self.inspection = inspection
        kinds, labels = inspection.secret_kinds, inspection.labels
        if not self.hashes.sha256:
            own = [*(f"secret.{kind}" for kind in kinds), *(f"content.{each}" for each in labels)]
            self.own_labels = (PARTIAL, *own)
            return
        self.inspector, self.inspected = inspection.version, PARTIAL if inspection.gap else FULL
        self.is_judged = inspection.is_recognised and not inspection.gap
        self.secret_kinds, self.content_labels, self.own_labels = kinds, labels, ()

    @property
    def how_inspected(self) -> str | None:
        return self.inspected or (PARTIAL if self.own_labels else None)

    @property
    def labels(self) -> list[str]:
        if self.inspected or not self.own_labels:
            return list(self.content_labels or ())
        own = (each.partition(".") for each in self.own_labels)
        return [label for prefix, _, label in own if prefix == "content"]

    def as_dict(self) -> dict[str, Any]:
        """Return the public form, which has the keys of `RECORD_KEYS`. Exports spend most here."""
        url, (ip, code, asn, organization), (sha256, sha1, md5) = self.url, self.facts, self.hashes
        is_inspected = self.inspected or self.own_labels
        public = {
            "url": str(url),
            "host": decoded_host(url.host),
            "directory": decode(url.directory),
            "filename": decode(url.file_name if url.query else url.name),
            "ip": ip,
            "country_code": code,
            "country": country_name(code),
            "asn": asn,
            "organization": organization,
            "sha256": sha256.hex() if sha256 else None,
            "sha1": sha1.hex() if sha1 else None,
            "md5": md5.hex() if md5 else None,
            "mime": self.mime,
            "size": self.size,
            "size_is_exact": self.size_is_exact,
            "modified": None if self.modified is None else format_iso(self.modified),
            "modified_is_exact": self.modified_is_exact,
            "first_seen": format_iso(self.first_seen),
            "last_seen": format_iso(self.last_seen),
            "status": STATUS_WORDS[self.status],
            "unlisted": None,
            "packages": [each.as_dict() for each in self.packages] if self.packages else [],
            "expected_sha256": self.expected.sha256.hex() if self.expected else None,
            "refused": self.refusal is not None and self.is_refused,
            "secrets": [each.as_dict() for each in secrets_among(self.evidence)]
            if self.evidence
            else [],
            "content": self.labels if is_inspected or self.content_labels else [],
            "inspected": self.how_inspected if is_inspected else None,
            "inspection_gap": self.inspection_gap or None,
        }
        for column in PUBLIC_COLUMNS:
            public[column.key] = column.to_output(getattr(self, column.name))
        return public


COLUMNS = tuple(columns_of(Record))
PUBLIC_COLUMNS = tuple(column for column in COLUMNS if column.key)
OBSERVATION_COLUMNS = tuple(column for column in COLUMNS if not column.is_per_content)
FILE_COLUMNS = tuple(column for column in COLUMNS if column.is_per_content)

RECORD_KEYS = {
    "url": "The file's absolute URL, percent-encoded.",
    "host": "The host of the URL, decoded for people.",
    "directory": "The directory of the URL, decoded for people. It starts and ends with a slash.",
    "filename": "The file name of the URL, decoded for people.",
    "ip": "The host's address.",
    "country_code": "The host's country, as an ISO 3166 code.",
    "country": "The English name of that country.",
    "asn": "The number of the host's network (autonomous system).",
    "organization": "The owner of that network.",
    "sha256": "SHA256 of the content, in lower-case hex.",
    "sha1": "SHA1 of the content, in lower-case hex.",
    "md5": "MD5 of the content, in lower-case hex.",
    "mime": "Media type, without parameters.",
    "size": "Size in bytes.",
    "size_is_exact": "False for a size that a listing rounded.",
    "modified": "When the file was last changed, in UTC.",
    "modified_is_exact": "False for a listing's time with no zone, which is read as UTC.",
    "first_seen": "When this content was first seen at this URL, in UTC.",
    "last_seen": "When it was last seen there, in UTC.",
    "status": "present, gone, or replaced by other content at the same URL.",
    "unlisted": "",  # A declared column, listed here only to keep its place in CSV.
    "packages": "The name and version of each package in the catalogue that ships this content.",
    "expected_sha256": "For an altered file, the SHA256 that its package ships at this path.",
    "refused": "True for a file that is listed, but whose own URL last refused it.",
    "secrets": "The kind, line and archive member of each secret in it. Never a value.",
    "content": "Labels for what it is or holds, such as database-rows.",
    "inspected": "full or partial, if its content was inspected.",
    "inspection_gap": "Why it was inspected only in part.",
} | {column.key: column.help for column in PUBLIC_COLUMNS}
