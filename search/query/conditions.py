"""The conditions that a validated query is made of. Each backend compiles them its own way.

A condition is always true or false, unlike in SQL. A test of a missing value is false, and its
negation is true.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from search.values.record import COLUMNS, Refusal, Status


class Attribute(StrEnum):
    NAME = auto()
    NAME_BYTES = auto()
    EXTENSION = auto()
    """The result of `search.models.names.extension_of`."""
    DIRECTORY = auto()
    DIRECTORY_BYTES = auto()
    QUERY_STRING = auto()
    HOST = auto()
    """In punycode."""
    DECODED_HOST = auto()
    IP = auto()
    """The result of `search.values.hosts.address_key`."""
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
    REFUSAL = auto()
    OWNER = auto()
    """The owner of any target that covers the URL."""
    MEMBER = auto()
    """The path of a file in an archive. Only `InspectedWith` tests it."""
    FINGERPRINT = auto()
    """Of a secret. Only `InspectedWith` tests it."""
    PACKAGE_STATUS = "standing"
    """The column has this older name, in the database and in the cluster."""
    EXPECTED = auto()
    """The package member that an altered file should have been. Other files have none."""

    # Each declared column is a member too, found as `Attribute(column.name)`.
    vars().update({column.name.upper(): column.name for column in COLUMNS})


@dataclass(frozen=True)
class Equals:
    attribute: Attribute
    value: str | bytes | int


@dataclass(frozen=True)
class Between:
    """The value lies in a range that includes both ends. None leaves an end open."""

    attribute: Attribute
    low: bytes | int | None
    high: bytes | int | None


@dataclass(frozen=True)
class Pattern:
    """The case-folded value matches a wildcard pattern.

    `parts` is the pattern split at its wildcards, so `*a*` is ("", "a", "").
    """

    attribute: Attribute
    parts: tuple[str, ...]


@dataclass(frozen=True)
class Regex:
    """The whole value matches a regular expression.

    Every match also fits the `Pattern` with `folded_parts`, which lets a backend use an index.
    """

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
    """The hashes on every list whose name matches the pattern."""

    parts: tuple[str, ...]
    is_malicious: bool = False


@dataclass(frozen=True)
class TaggedSubjects:
    """The host names and hashes that have a tag which matches the pattern."""

    parts: tuple[str, ...]


@dataclass(frozen=True)
class DecidedFindings:
    """The observations whose finding under one rule someone has accepted or dismissed."""

    rule_id: int


@dataclass(frozen=True)
class RaisedFindings:
    """The observations that count under one rule without matching it: by hand, or by content."""

    rule_id: int


@dataclass(frozen=True)
class OpenFindings:
    """The observations with an open finding under any of these rules. All are present."""

    rule_ids: tuple[int, ...]


@dataclass(frozen=True)
class InspectedWith:
    """The contents, or the unhashed observations, with a member or a secret that passes a test."""

    test: Equals | Pattern | Regex | HasValue


@dataclass(frozen=True)
class NamedComponents:
    """The observations with a copy of a component whose name matches the pattern."""

    parts: tuple[str, ...]
    bounds: tuple[tuple[str, str], ...] = ()
    """Each is an operator, such as `<`, and a version. The copy's version must pass them all."""
    is_installed: bool = True


@dataclass(frozen=True)
class AffectedComponents:
    """The observations with a copy that is affected by an advisory whose id or alias matches."""

    parts: tuple[str, ...]
    is_installed: bool = True
    is_certain: bool = True
    """If false, those for which it is unknown whether they are affected."""


@dataclass(frozen=True)
class AlteredFrom:
    """The files that a package ships, as what an altered file was expected to be."""

    shipped: "ShippedBy"


@dataclass(frozen=True)
class InSet:
    attribute: Attribute
    source: (
        ListedHashes
        | TaggedSubjects
        | DecidedFindings
        | RaisedFindings
        | OpenFindings
        | InspectedWith
        | NamedComponents
        | AffectedComponents
        | AlteredFrom
    )


@dataclass(frozen=True)
class Exposed:
    """The file is reported by a rule whose name matches the pattern.

    A backend replaces this with what `search.query.rules.expand_rules` gives.
    """

    parts: tuple[str, ...]
    severities: tuple[int, ...] = (1, 2, 3, 4)
    position: int | None = None


@dataclass(frozen=True)
class ShippedBy:
    """The file is not empty, and a package whose name matches the pattern ships it."""

    parts: tuple[str, ...]
    """As they were written, since each ecosystem normalises names in its own way."""
    version: str | None = None
    ecosystem: str = ""
    """Blank for any."""


@dataclass(frozen=True)
class UnderSuppressedUrl:
    """The URL is, or lies under, that of this suppression. None stands for any suppression."""

    suppression_id: int | None = None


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
class Excluding(Not):
    """A `Not` that nearly all observations pass, so a backend need not plan around it."""


@dataclass(frozen=True)
class Term:
    """One search term: its condition, and a description such as "the size" "is" "over 1KB"."""

    subject: str
    verb: str
    complement: str
    condition: "Condition"


Predicate = Equals | Between | Pattern | Regex | HasValue | InIds | InSet
Condition = Predicate | ShippedBy | Exposed | UnderSuppressedUrl | All | AnyOf | Not | Term

EVERYTHING = All(())
NOTHING = AnyOf(())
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
