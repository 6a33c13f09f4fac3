"""Pieces of SQL that carry their parameters, so that a value can never end up in the text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from search.db.common import Row


@dataclass(frozen=True, slots=True)
class Sql:
    text: str
    """Written in the code, and never taken from input."""
    parameters: tuple[Any, ...] = ()

    def fetch(self) -> list[Row]:
        with connection.cursor() as cursor:
            cursor.execute(self.text, self.parameters)
            rows: list[Row] = cursor.fetchall()
        return rows


TRUE, FALSE = Sql("1 = 1"), Sql("1 = 0")


def sql(template: str, *parts: Any) -> Sql:
    """Fill each {} with a piece of SQL, or with a parameter for any other value."""
    pieces = [part if isinstance(part, Sql) else Sql("%s", (part,)) for part in parts]
    return Sql(template.format(*(piece.text for piece in pieces)), _parameters(pieces))


def joined(separator: str, pieces: Iterable[Sql]) -> Sql:
    pieces = list(pieces)
    return Sql(separator.join(piece.text for piece in pieces), _parameters(pieces))


def conjunction(tests: Iterable[Sql]) -> Sql:
    return _bracketed(" AND ", [test for test in tests if test != TRUE] or [TRUE])


def disjunction(tests: Iterable[Sql]) -> Sql:
    return _bracketed(" OR ", [test for test in tests if test != FALSE] or [FALSE])


def from_queryset(rows: QuerySet[Any, Any]) -> Sql:
    return Sql(*rows.query.sql_with_params())


def _bracketed(separator: str, tests: list[Sql]) -> Sql:
    return tests[0] if len(tests) == 1 else sql("({})", joined(separator, tests))


def _parameters(pieces: list[Sql]) -> tuple[Any, ...]:
    return tuple(value for piece in pieces for value in piece.parameters)
