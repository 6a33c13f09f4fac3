"""Lookups that mean the same on both engines. Use them as expressions: `filter(Like(F(…), …))`."""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Lookup
from django.db.models.sql.compiler import SQLCompiler

from search.db import dialect
from search.db.common import like_pattern
from search.db.statements import Sql, sql


class _Lookup(Lookup[Any]):
    prepare_rhs = False

    def get_prep_lookup(self) -> Any:
        return self.rhs

    def test(self, column: Sql) -> Sql:
        raise NotImplementedError

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        text, parameters = compiler.compile(self.lhs)
        test = self.test(Sql(text, tuple(parameters)))
        return test.text, test.parameters


class Like(_Lookup):
    """The whole of a folded column is these folded parts, with anything between them."""

    def test(self, column: Sql) -> Sql:
        return sql(r"{} LIKE {} ESCAPE '\'", column, like_pattern(self.rhs))


class AnyId(_Lookup):
    """`IN` with the ids as one parameter, so that no limit on parameters is in reach."""

    def test(self, column: Sql) -> Sql:
        return dialect().among(column, list(self.rhs))


class IsObservationWhere(_Lookup):
    """The column holds the id of an observation, called `o`, that passes a test."""

    def test(self, column: Sql) -> Sql:
        found = "EXISTS (SELECT 1 FROM search_observation o WHERE o.id = {} AND {})"
        return sql(found, column, self.rhs)
