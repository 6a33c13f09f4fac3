"""Field types. Each turns the value of a search field into a `Term`, or raises `InvalidValue`."""

from collections.abc import Callable
from dataclasses import dataclass

from search.query.conditions import EVERYTHING, Condition, Not, Term
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.text import printable, quoted

COMPARISONS = (">", ">=", "<", "<=")


@dataclass(frozen=True)
class FieldType:
    name: str
    read: Callable[[str, Value], Term]
    """Makes the term from the field's description, such as "the size", and the value."""
    known: Condition
    """The condition for `field:*`, which means that the field has a value."""
    operators: tuple[str, ...] = ("=",)


def in_quotes(text: str | bytes) -> str:
    return f"“{printable(text)}”"


def boolean_type(complement: str, condition: Condition) -> FieldType:
    def read(subject: str, value: Value) -> Term:
        word = value.text.lower()
        if word in {"true", "yes"}:
            return Term(subject, "is", complement, condition)
        if word in {"false", "no"}:
            return Term(subject, "is not", complement, Not(condition))
        raise InvalidValue(f"{quoted(value.text)} is neither true nor false")

    return FieldType("true or false", read, EVERYTHING)
