"""The syntax tree: what was typed, before anyone asks what it means."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Value:
    text: str
    operator: str = ""
    """One of = ~ > >= < <=, or empty."""
    is_quoted: bool = False
    position: int | None = 0
    """None for one that is not from a query's text."""

    @property
    def is_pattern(self) -> bool:
        return "*" in self.text and not self.is_quoted and not self.operator


@dataclass(frozen=True)
class FieldName:
    text: str
    position: int


@dataclass(frozen=True)
class Word:
    field: FieldName | None
    value: Value


@dataclass(frozen=True)
class Clause:
    subject: "Word | Group"
    joined_by: str = ""
    """AND or OR if one stands before it, and otherwise empty."""
    is_negated: bool = False
    is_required: bool = False


@dataclass(frozen=True)
class Group:
    """Clauses as they stand in a row. Precedence depends on the style, so it comes later."""

    clauses: tuple[Clause, ...]
    lists_values: bool = False
    """Whether this is, or is inside, `field:( )`."""

    def walk(self) -> Iterator[Clause]:
        for clause in self.clauses:
            yield clause
            if isinstance(clause.subject, Group):
                yield from clause.subject.walk()


def quote(text: str) -> str:
    """Write text so that a query takes it literally."""
    is_plain = text and all(c.isalnum() or c in "._-/" for c in text)
    return text if is_plain else '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
