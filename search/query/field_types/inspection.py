"""Field types for what inspections found.

A file that is too large to hash has no content row, so each test also looks at its own labels.
"""

import re
from difflib import get_close_matches

from search.query.conditions import (
    Attribute,
    Condition,
    Equals,
    HasValue,
    InSet,
    InspectedWith,
    Not,
    Pattern,
    Regex,
    Term,
    all_of,
    any_of,
)
from search.query.field_types import FieldType, boolean_type, in_quotes
from search.query.field_types.text import text_type
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.inspection import DEPENDENCY_FOLDERS, FULL, PARTIAL, Label
from search.values.text import quoted

_INSPECTED, _OWN = Attribute("inspected"), Attribute("own_labels")
_COLUMNS = {"secret": Attribute("secret_kinds"), "content": Attribute("content_labels")}
_IS_FULL = Equals(_INSPECTED, FULL)


def _contains(attribute: Attribute, text: str) -> Condition:
    # `HasValue` lets the database use the index of the rows that have any label.
    return all_of([HasValue(attribute), Pattern(attribute, ("", text, ""))])


def _labelled(field: str, start: str) -> Condition:
    """Match a label that starts so. A space at the end asks for a whole label."""
    column = _COLUMNS[field]
    in_file = _contains(column, f" {start}") if start else HasValue(column)
    return any_of([_contains(_OWN, f" {field}.{start}"), in_file])


def _read_secret(subject: str, value: Value) -> Term:
    kind = value.text.lower()
    if not re.fullmatch(r"[a-z0-9._-]+\*?", kind):
        raise InvalidValue(f"{quoted(value.text)} is not a kind, such as private-key or aws*")
    start = kind.removesuffix("*") if value.is_pattern else f"{kind} "
    return Term(subject, "is", f"of the kind {in_quotes(kind)}", _labelled("secret", start))


def _read_content(subject: str, value: Value) -> Term:
    label, known = value.text.lower(), [each.value for each in Label]
    start = label.removesuffix("*") if value.is_pattern else f"{label} "
    if not any(f"{each} ".startswith(start) for each in known):
        labels = ", ".join(get_close_matches(label, known, 2) or known)
        raise InvalidValue(f"{quoted(value.text)} is not a label; try {labels}")
    return Term(subject, "is", f"labelled {in_quotes(label)}", _labelled("content", start))


def _read_inspected(subject: str, value: Value) -> Term:
    word = value.text.lower()
    if word == PARTIAL:
        own = all_of([HasValue(_OWN), Not(_IS_FULL)])
        return Term(subject, "is", "inspected in part", any_of([own, Equals(_INSPECTED, PARTIAL)]))
    if word not in (FULL, "true", "yes", "false", "no"):
        raise InvalidValue(f"{quoted(value.text)} is not true, false or partial")
    if word in ("false", "no"):
        return Term(subject, "is not", "inspected in full", Not(_IS_FULL))
    return Term(subject, "is", "inspected in full", _IS_FULL)


def _inspected_with(test: Condition) -> Condition:
    assert isinstance(test, Equals | Pattern | Regex | HasValue)
    own = all_of([HasValue(_OWN), InSet(Attribute.ID, InspectedWith(test))])
    return any_of([own, InSet(Attribute.FILE_ID, InspectedWith(test))])


def _read_member(subject: str, value: Value) -> Term:
    term = text_type(Attribute.MEMBER, HasValue(Attribute.MEMBER), ()).read(subject, value)
    return Term(subject, term.verb, term.complement, _inspected_with(term.condition))


def _read_fingerprint(subject: str, value: Value) -> Term:
    if not re.fullmatch(r"[0-9a-fA-F]{24}", value.text):
        raise InvalidValue(f"{quoted(value.text)} is not a fingerprint of 24 hex digits")
    test = Equals(Attribute.FINGERPRINT, bytes.fromhex(value.text))
    return Term(subject, "is", value.text.lower(), _inspected_with(test))


SECRET = FieldType("name", _read_secret, _labelled("secret", ""))
CONTENT = FieldType("name", _read_content, _labelled("content", ""))
INSPECTED = FieldType("choice", _read_inspected, any_of([HasValue(_OWN), HasValue(_INSPECTED)]))
JUDGED = boolean_type("judged by its content", Equals(Attribute("is_judged"), True))
MEMBER = FieldType("text", _read_member, _inspected_with(HasValue(Attribute.MEMBER)), ("=", "~"))
FINGERPRINT = FieldType("hash", _read_fingerprint, SECRET.known)
DEPENDENCY = boolean_type(
    "in an installed dependency",
    any_of(Pattern(Attribute.DIRECTORY, ("", folder, "")) for folder in DEPENDENCY_FOLDERS),
)
