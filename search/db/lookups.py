"""Lookups that work the same on both databases. Use them as in `filter(Like(F(…), …))`."""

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
    """Match a case-folded column against these parts in order, with anything between them."""

    def test(self, column: Sql) -> Sql:
        return sql(r"{} LIKE {} ESCAPE '\'", column, like_pattern(self.rhs))


class AnyId(_Lookup):
    """Match any of these ids. They are passed as one parameter, so any number fit."""

    def test(self, column: Sql) -> Sql:
        return dialect().id_in(column, list(self.rhs))


class IsObservationWhere(_Lookup):
    """Match the id of an observation that meets an SQL condition, in which it is called `o`."""

    def test(self, column: Sql) -> Sql:
        found = "EXISTS (SELECT 1 FROM search_observation o WHERE o.id = {} AND {})"
        return sql(found, column, self.rhs)
