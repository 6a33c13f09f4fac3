"""Fields that the package catalogue answers."""

from search.models.observation import Standing
from search.query.conditions import (
    EVERYTHING,
    Attribute,
    Between,
    Condition,
    Known,
    Not,
    ShippedBy,
    Term,
)
from search.query.kinds import Kind, cite
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.text import quoted
from search.values.versions import name_key, parse_name, parse_version


def _read_package(subject: str, value: Value) -> Term:
    name, pin, version = value.text.partition("==")
    parse_name(name.replace("*", "x") if value.is_pattern else name)
    shipped = ShippedBy(tuple(name_key(name).split("*")), parse_version(version) if pin else None)
    return Term("the content", "is", f"shipped by {cite(name)} {version}".strip(), shipped)


def _flag_kind(complement: str, condition: Condition) -> Kind:
    def read(subject: str, value: Value) -> Term:
        word = value.text.lower()
        if word in {"true", "yes"}:
            return Term(subject, "is", complement, condition)
        if word in {"false", "no"}:
            return Term(subject, "is not", complement, Not(condition))
        raise InvalidValue(f"{quoted(value.text)} is neither true nor false")

    return Kind("true or false", read, EVERYTHING)


PACKAGE = Kind("package", _read_package, ShippedBy(("", "")))
KNOWN = _flag_kind(
    "stock", Between(Attribute.STANDING, Standing.STOCK.value, Standing.BYTECODE.value)
)
ALTERED = _flag_kind("altered", Known(Attribute.EXPECTED))
