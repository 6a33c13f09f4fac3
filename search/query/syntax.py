"""The syntax tree of a query, before its fields and values are validated."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Value:
    text: str
    operator: str = ""
    """One of = ~ > >= < <=, or empty."""
    is_quoted: bool = False
    position: int | None = 0
    """Its offset in the query text, or None if it came from somewhere else, such as a facet."""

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
    """A sequence of clauses. Precedence is applied later, since LeakIX style has its own."""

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
    return text if is_plain else in_quotation_marks(text)


def in_quotation_marks(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
