"""What a rule goes by, read from its query, so that this holds for a curator's rules too."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from search.query.errors import QueryError
from search.query.fields import FIELDS
from search.query.parser import parse
from search.query.syntax import Group
from search.values.inspection import PRIVATE_KEY, Evidence, Label

_NAME_FIELDS = {"", "filename", "extension", "directory", "path", "url"}
_INSPECTION_FIELDS = {"secret", "content", "member", "fingerprint", "inspected", "judged"}


class _Term(NamedTuple):
    field: str
    value: str
    is_negated: bool


class Grounds(NamedTuple):
    wanted: tuple[tuple[str, str], ...] = ()
    """The field and value of each term that asks for something that an inspection finds."""
    uses_name: bool = False
    uses_inspection: bool = False
    falls_back_on_name: bool = False
    """Whether it reports some files only because their content was not judged."""

    def rest_on(self, evidence: Evidence) -> bool:
        return any(_asks_for(field, value, evidence) for field, value in self.wanted)


@lru_cache(maxsize=256)
def grounds_of(query: str) -> Grounds:
    try:
        terms = list(_terms(parse(query), is_negated=False))
    except QueryError:
        return Grounds()
    asked = [term for term in terms if not term.is_negated]
    return Grounds(
        tuple((term.field, term.value) for term in asked if term.field in _INSPECTION_FIELDS),
        uses_name=any(term.field in _NAME_FIELDS for term in asked),
        uses_inspection=any(term.field in _INSPECTION_FIELDS for term in terms),
        falls_back_on_name=any(
            term.field == "judged" and (term.value in ("false", "no")) != term.is_negated
            for term in terms
        ),
    )


def _terms(group: Group, is_negated: bool) -> Iterator[_Term]:
    for clause in group.clauses:
        subject, negated = clause.subject, is_negated != clause.is_negated
        if isinstance(subject, Group):
            yield from _terms(subject, negated)
        else:
            field = FIELDS.get(subject.field.text.lower()) if subject.field else None
            yield _Term(field.name if field else "", subject.value.text.lower(), negated)


def _asks_for(field: str, value: str, evidence: Evidence) -> bool:
    match field:
        case "secret":
            return bool(evidence.fingerprint) and fnmatchcase(evidence.kind, value)
        case "content" if evidence.fingerprint:
            is_summary = value in (Label.CREDENTIALS, Label.PROVIDER_TOKEN)
            return value == "*" or (is_summary and evidence.kind != PRIVATE_KEY)
        case "content":
            return fnmatchcase(evidence.kind, value)
        case "fingerprint" if evidence.fingerprint:
            return value in ("*", evidence.fingerprint.hex())
    return False
