"""Field types for a file's hashes and its status."""

from search.query.conditions import (
    EVERYTHING,
    IS_REFUSED,
    Attribute,
    Equals,
    HasValue,
    Term,
    any_of,
)
from search.query.field_types import FieldType, boolean_type
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.hashes import HEX_LENGTHS, kind_of_hash, parse_hash
from search.values.record import parse_status
from search.values.text import quoted


def hash_type(kind: str) -> FieldType:
    def read(subject: str, value: Value) -> Term:
        digest = parse_hash(kind, value.text)
        return Term(subject, "is", digest.hex(), Equals(Attribute(kind), digest))

    return FieldType("hash", read, HasValue(Attribute(kind)))


def _read_any_hash(subject: str, value: Value) -> Term:
    kind = kind_of_hash(value.text)
    if not kind:
        raise InvalidValue(f"{quoted(value.text)} is not a whole hash of 32, 40 or 64 hex digits")
    return hash_type(kind).read(f"the {kind.upper()}", value)


def _read_status(subject: str, value: Value) -> Term:
    if value.text.lower() == "any":
        return Term(subject, "is", "present, gone or replaced", EVERYTHING)
    try:
        status = parse_status(value.text)
    except InvalidValue:
        raise InvalidValue(f"{quoted(value.text)} is not present, gone, replaced or any") from None
    return Term(subject, "is", status.word, Equals(Attribute.STATUS, status.value))


ANY_HASH = FieldType(
    "hash", _read_any_hash, any_of(HasValue(Attribute(kind)) for kind in HEX_LENGTHS)
)
REFUSED = boolean_type("refused by its URL", IS_REFUSED)
STATUS = FieldType("choice", _read_status, EVERYTHING)
