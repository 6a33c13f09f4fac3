"""Field types for components, and for the advisories that affect them."""

import re
from functools import partial

from search.query.conditions import AffectedComponents, Attribute, InSet, NamedComponents, Term
from search.query.field_types import FieldType, in_quotes
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.text import quoted

UNKNOWN = "unknown"

_NAME = re.compile(r"\s*(@?[\w*][\w*./:+-]*)\s*(.*)", re.ASCII | re.DOTALL)
_BOUND = re.compile(r"(==?|!=|<=?|>=?|@)\s*([\w#-][\w.+!~#/-]{0,99})(?:\s*,\s*|\s*)", re.ASCII)
_ANY = ("", "")


def read_bounds(text: str) -> tuple[tuple[str, str], ...]:
    """Read a range of versions, such as `>=1.26,<1.26.5`."""
    if _BOUND.sub("", text):
        raise InvalidValue(f"{quoted(text)} is not a range of versions, such as >=1.26,<1.26.5")
    return tuple(("==" if sign in "=@" else sign, at) for sign, at in _BOUND.findall(text))


def _read_component(subject: str, value: Value, *, is_installed: bool) -> Term:
    if not (match := _NAME.fullmatch(value.text)):
        raise InvalidValue(f"{quoted(value.text)} does not start with the name of a component")
    name, bounds = match[1], read_bounds(match[2])
    source = NamedComponents(tuple(name.split("*")), bounds, is_installed)
    versions = " and ".join(sign + at for sign, at in bounds)
    return Term(subject, "is", f"{in_quotes(name)} {versions}".strip(), InSet(Attribute.ID, source))


def _read_vuln(subject: str, value: Value, *, is_installed: bool) -> Term:
    name = value.text.lower()
    if name == UNKNOWN:
        source = AffectedComponents(_ANY, is_installed, is_certain=False)
        return Term(subject, "is", "possible, but not certain", InSet(Attribute.ID, source))
    if not re.fullmatch(r"[\w*.:-]+", name, re.ASCII):
        raise InvalidValue(f"{quoted(value.text)} is not an id, such as CVE-2021-44228")
    source = AffectedComponents(tuple(name.split("*")), is_installed)
    return Term(subject, "is", in_quotes(value.text), InSet(Attribute.ID, source))


def component_type(*, is_installed: bool) -> FieldType:
    known = InSet(Attribute.ID, NamedComponents(_ANY, is_installed=is_installed))
    return FieldType("component", partial(_read_component, is_installed=is_installed), known)


def vuln_type(*, is_installed: bool) -> FieldType:
    known = InSet(Attribute.ID, AffectedComponents(_ANY, is_installed))
    return FieldType("name", partial(_read_vuln, is_installed=is_installed), known)
