"""The checked tree: tests on the attributes of an observation, in no engine's dialect.

Every test is true or false, never unknown: one on a missing value is false, and its negation true.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from search.values.record import Refusal, Status


class Attribute(StrEnum):
    NAME = auto()
    NAME_BYTES = auto()
    EXTENSION = auto()
    """As `search.models.names.extension_of` gives it."""
    DIRECTORY = auto()
    DIRECTORY_BYTES = auto()
    QUERY_STRING = auto()
    HOST = auto()
    """In punycode."""
    DECODED_HOST = auto()
    IP = auto()
    """As `search.values.hosts.address_key` gives it."""
    COUNTRY_CODE = auto()
    ASN = auto()
    ORGANIZATION = auto()
    IS_HTTPS = auto()
    PORT = auto()
    SHA256 = auto()
    SHA1 = auto()
    MD5 = auto()
    OWN_SHA1 = auto()
    OWN_MD5 = auto()
    ID = auto()
    HOST_ID = auto()
    FILE_ID = auto()
    MEDIA_TYPE_ID = auto()
    MIME = auto()
    SIZE = auto()
    MODIFIED = auto()
    FIRST_SEEN = auto()
    LAST_SEEN = auto()
    STATUS = auto()
    IS_UNLISTED = auto()
    REFUSAL = auto()
    OWNER = auto()
    """Of any target that the URL lies under."""
    STANDING = auto()
    EXPECTED = auto()
    """Known only for an altered file."""


@dataclass(frozen=True)
class Equals:
    attribute: Attribute
    value: str | bytes | int


@dataclass(frozen=True)
class Between:
    """Both ends are included. None leaves an end open."""

    attribute: Attribute
    low: bytes | int | None
    high: bytes | int | None


@dataclass(frozen=True)
class Pattern:
    """The folded value is these folded parts with anything between: ("", "a", "") holds an a."""

    attribute: Attribute
    parts: tuple[str, ...]


@dataclass(frozen=True)
class Regex:
    """The whole value matches. Once folded, every match also fits the pattern `folded_parts`."""

    attribute: Attribute
    expression: str
    folded_parts: tuple[str, ...] = ("", "")


@dataclass(frozen=True)
class HasValue:
    attribute: Attribute


@dataclass(frozen=True)
class InIds:
    attribute: Attribute
    ids: tuple[int, ...]


@dataclass(frozen=True)
class ListedHashes:
    """The hashes on the lists whose names fit the pattern."""

    parts: tuple[str, ...]
    is_malicious: bool = False


@dataclass(frozen=True)
class TaggedSubjects:
    """The host names and hashes with a tag that fits the pattern."""

    parts: tuple[str, ...]


@dataclass(frozen=True)
class AcceptedFindings:
    """The observations that one rule no longer raises."""

    rule_id: int


@dataclass(frozen=True)
class InSet:
    attribute: Attribute
    source: ListedHashes | TaggedSubjects | AcceptedFindings


@dataclass(frozen=True)
class Exposed:
    """A rule raises it, whose name fits the pattern. `search.query.rules` spells these out."""

    parts: tuple[str, ...]
    severities: tuple[int, ...] = (1, 2, 3, 4)
    position: int | None = None


@dataclass(frozen=True)
class ShippedBy:
    """The content is not empty, and is in a package whose key fits the pattern."""

    parts: tuple[str, ...]
    version: str | None = None


@dataclass(frozen=True)
class All:
    members: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    members: tuple["Condition", ...]


@dataclass(frozen=True)
class Not:
    member: "Condition"


@dataclass(frozen=True)
class Term:
    """A condition as a person asked for it, with its reading: the size / is / at least 1KB."""

    subject: str
    verb: str
    complement: str
    condition: "Condition"


Predicate = Equals | Between | Pattern | Regex | HasValue | InIds | InSet
Condition = Predicate | ShippedBy | Exposed | All | AnyOf | Not | Term

EVERYTHING = All(())
IS_PRESENT = Equals(Attribute.STATUS, Status.PRESENT.value)
IS_REFUSED = Equals(Attribute.REFUSAL, Refusal.LISTED.value)


def all_of(conditions: Iterable[Condition]) -> Condition:
    members = [m for c in conditions for m in (c.members if isinstance(c, All) else [c])]
    return members[0] if len(members) == 1 else All(tuple(members))


def any_of(conditions: Iterable[Condition]) -> Condition:
    members = [m for c in conditions for m in (c.members if isinstance(c, AnyOf) else [c])]
    return members[0] if len(members) == 1 else AnyOf(tuple(members))


def negated(condition: Condition) -> Condition:
    return condition.member if isinstance(condition, Not) else Not(condition)
