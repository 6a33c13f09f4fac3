"""A cache of PostgreSQL prepared statements. psycopg clears its own cache at each rollback."""

import itertools
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connection
from psycopg import Connection

from search.db.statements import Sql

_MAX_STATEMENTS = 200
_MAX_STATEMENT_LENGTH = 2000
# The best plan for a pattern depends on its letters.
_PATTERN_OPERATORS = (" LIKE ", " ~ ")
# Left to itself, the server would give a number the type of its column, which it might not fit.
_TYPES = {int: "bigint", bool: "boolean", bytes: "bytea", str: "unknown"}
_NUMBERS = itertools.count()
_NAMES: WeakKeyDictionary[Connection[Any], dict[tuple[str, bool], str]] = WeakKeyDictionary()


def as_prepared(statement: Sql, *, force_plan: bool) -> Sql:
    """Return an EXECUTE of the statement, or the statement itself if it should not be prepared.

    A plan outlasts the settings that it was made under, so `force_plan` is part of the cache key.
    """
    text, values = statement.text, statement.parameters
    if (
        len(text) > _MAX_STATEMENT_LENGTH
        or any(operator in text for operator in _PATTERN_OPERATORS)
        or not all(_fits_its_type(value) for value in values)
    ):
        return statement
    connection.ensure_connection()
    names = _NAMES.setdefault(connection.connection, {})
    numbered = text % tuple(f"${n + 1}" for n in range(len(values)))
    key = f"{_bracketed([_TYPES[type(value)] for value in values])} AS {numbered}", force_plan
    # The most recently used comes last.
    name = names[key] = names.pop(key, "") or _prepare(key[0])
    if len(names) > _MAX_STATEMENTS:
        _run(f"DEALLOCATE {names.pop(next(iter(names)))}")
    return Sql(f"EXECUTE {name} {_bracketed(['%s'] * len(values))}", values)


def _fits_its_type(value: Any) -> bool:
    return -(2**63) <= value < 2**63 if type(value) is int else type(value) in _TYPES


def _bracketed(items: list[str]) -> str:
    return f"({', '.join(items)})" if items else ""


def _prepare(definition: str) -> str:
    name = f"prepared_{next(_NUMBERS)}"
    _run(f"PREPARE {name} {definition}")
    return name


def _run(command: str) -> None:
    with connection.wrap_database_errors:
        connection.connection.execute(command)
