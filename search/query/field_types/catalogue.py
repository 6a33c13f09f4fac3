"""Field types for packages, and for stock and altered files."""

import re
from dataclasses import replace

from search.models.observation import PackageStatus
from search.query.conditions import (
    AlteredFrom,
    Attribute,
    Between,
    HasValue,
    InSet,
    ShippedBy,
    Term,
    any_of,
)
from search.query.field_types import FieldType, boolean_type, in_quotes
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.versions import NPM, is_npm_name, parse_name, parse_npm_name, parse_version

_ECOSYSTEM = re.compile(r"(?:(npm|pypi|conda):)?(.*)", re.DOTALL)
_RANGE = re.compile(r"[\w@*./+-]+\s*(?:[<>]=?|!=)[\w\s.,+!<>=-]+", re.ASCII)


def _read_package(subject: str, value: Value) -> Term:
    ecosystem, text = _ECOSYSTEM.findall(value.text)[0]
    if _RANGE.fullmatch(text):
        raise InvalidValue(f'it takes no range of versions, so try component:"{text}"')
    name, pin, version = text.partition("==")
    plain = name.replace("*", "x") if value.is_pattern else name
    if ecosystem == NPM or plain.startswith("@"):
        parse_npm_name(plain)
    elif not is_npm_name(plain):
        parse_name(plain)
    shipped = ShippedBy(tuple(name.split("*")), parse_version(version) if pin else None, ecosystem)
    return Term("the content", "is", f"shipped by {in_quotes(name)} {version}".strip(), shipped)


def with_altered_files(term: Term) -> Term:
    """Widen a `package:` term. No package ships an altered file, but one does ship its path."""
    if not isinstance(shipped := term.condition, ShippedBy):
        return term
    either = any_of([shipped, InSet(Attribute.EXPECTED, AlteredFrom(shipped))])
    return replace(term, subject="the content, or what it replaced,", condition=either)


PACKAGE = FieldType("package", _read_package, ShippedBy(("", "")))
KNOWN = boolean_type(
    "stock",
    Between(Attribute.PACKAGE_STATUS, PackageStatus.STOCK.value, PackageStatus.BYTECODE.value),
)
ALTERED = boolean_type("altered", HasValue(Attribute.EXPECTED))
