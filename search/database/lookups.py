"""Lookups that mean the same on both engines. Use them as expressions: `filter(Like(F(…), …))`."""

import json
import re
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Lookup
from django.db.models.sql.compiler import SQLCompiler

from search.database.sqlite import trigram_query

Sql = tuple[str, tuple[Any, ...]]


class _Lookup(Lookup[Any]):
    prepare_rhs = False

    def get_prep_lookup(self) -> Any:
        return self.rhs

    def _fill(self, template: str, compiler: SQLCompiler, value: Any) -> Sql:
        column, parameters = compiler.compile(self.lhs)
        return template.format(column), (*parameters, value)


class Like(_Lookup):
    """The whole of a folded column is these folded parts, with anything between them."""

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        pattern = "%".join(re.sub(r"[%_\\]", r"\\\g<0>", part) for part in self.rhs)
        return self._fill(r"{} LIKE %s ESCAPE '\'", compiler, pattern)


class IndexedLike(Like):
    """`Like` on a table with a trigram index, which PostgreSQL uses without being told."""

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        like, parameters = self.as_sql(compiler, connection)
        trigrams = trigram_query(self.rhs)
        if not trigrams:
            return like, parameters
        table = compiler.quote_name_unless_alias(self.lhs.alias)
        index = f"{self.lhs.target.model._meta.db_table}_trigrams"
        candidates = f"SELECT rowid FROM {index} WHERE {index} MATCH %s"
        return f"({table}.id IN ({candidates}) AND {like})", (trigrams, *parameters)


class FullMatch(_Lookup):
    """The whole column matches a regular expression made by `search.query.regex`."""

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        return self._fill("re2_fullmatch({}, %s)", compiler, self.rhs)

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        return self._fill("{} ~ %s", compiler, f"^(?:{self.rhs})$")


class AnyId(_Lookup):
    """`IN` with the ids as one parameter, so that no limit on parameters is in reach."""

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        return self._fill("{} IN (SELECT value FROM json_each(%s))", compiler, json.dumps(self.rhs))

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        return self._fill("{} = ANY(%s::bigint[])", compiler, list(self.rhs))
