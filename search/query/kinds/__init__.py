"""The kinds of field. Each turns a typed value into a `Term`, or raises `InvalidValue`."""

from collections.abc import Callable
from dataclasses import dataclass

from search.query.conditions import Condition, Term
from search.query.syntax import Value
from search.values.text import printable

COMPARISONS = (">", ">=", "<", "<=")


@dataclass(frozen=True)
class Kind:
    name: str
    read: Callable[[str, Value], Term]
    """Takes the subject of the sentence, such as "the size", and the value."""
    known: Condition
    """What `field:*` asks."""
    operators: tuple[str, ...] = ("=",)


def cite(text: str | bytes) -> str:
    return f"“{printable(text)}”"
