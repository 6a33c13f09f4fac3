"""Field types for exposure rules, hash lists and tags."""

from operator import eq, ge, gt, le, lt

from search.models.rules import Severity
from search.query.conditions import (
    Attribute,
    Condition,
    Exposed,
    InSet,
    ListedHashes,
    TaggedSubjects,
    Term,
    any_of,
)
from search.query.field_types import COMPARISONS, FieldType, boolean_type, in_quotes
from search.query.field_types.text import pattern_parts
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.hashes import HEX_LENGTHS
from search.values.text import fold, quoted

_ANY = ("", "")
_WORDS = {">": "above ", ">=": "at least ", "<": "below ", "<=": "at most "}


def _parts(value: Value) -> tuple[str, ...]:
    return pattern_parts(value) if value.is_pattern else (fold(value.text),)


def _with_hash_in(source: ListedHashes | TaggedSubjects) -> Condition:
    return any_of(InSet(Attribute(kind), source) for kind in HEX_LENGTHS)


def _tagged(parts: tuple[str, ...]) -> Condition:
    return any_of(
        [InSet(Attribute.HOST, TaggedSubjects(parts)), _with_hash_in(TaggedSubjects(parts))]
    )


def _read_exposure(subject: str, value: Value) -> Term:
    return Term(
        subject, "is", in_quotes(value.text), Exposed(_parts(value), position=value.position)
    )


def _read_severity(subject: str, value: Value) -> Term:
    level = Severity.__members__.get(value.text.upper())
    if level is None:
        raise InvalidValue(f"{quoted(value.text)} is not low, medium, high or critical")
    compare = {">": gt, ">=": ge, "<": lt, "<=": le}.get(value.operator, eq)
    chosen = tuple(severity.value for severity in Severity if compare(severity, level))
    words = f"{_WORDS.get(value.operator, '')}{level.label}"
    return Term(subject, "is", words, Exposed(_ANY, chosen))


def _read_list(subject: str, value: Value) -> Term:
    return Term(
        subject,
        "is",
        f"on the list {in_quotes(value.text)}",
        _with_hash_in(ListedHashes(_parts(value))),
    )


def _read_tag(subject: str, value: Value) -> Term:
    return Term(subject, "is", f"tagged {in_quotes(value.text)}", _tagged(_parts(value)))


EXPOSURE = FieldType("name", _read_exposure, Exposed(_ANY))
SEVERITY = FieldType("choice", _read_severity, Exposed(_ANY), ("=", *COMPARISONS))
LIST = FieldType("name", _read_list, _with_hash_in(ListedHashes(_ANY)))
INFECTED = boolean_type("on a malicious list", _with_hash_in(ListedHashes(_ANY, is_malicious=True)))
TAG = FieldType("name", _read_tag, _tagged(_ANY))
