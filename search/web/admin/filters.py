"""Narrowing a large table's list by what is typed."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.http import HttpRequest

from search.backends.database import matching_rows
from search.query.budget import time_budget
from search.query.conditions import Condition
from search.query.errors import QueryError
from search.query.fields import FIELDS
from search.query.syntax import Value
from search.values import InvalidValue


class TypedFilter(admin.SimpleListFilter):
    """A box to type in, where a list of the choices would take a pass over the table."""

    template = "admin/search/typed_filter.html"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return []

    def has_output(self) -> bool:
        return True

    def choices(self, changelist: ChangeList) -> Iterator[Any]:
        own = {self.parameter_name, "p"}
        yield {name: value for name, value in changelist.params.items() if name not in own}

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        text = (self.value() or "").strip()
        try:
            return self.narrow(queryset, text) if text else queryset
        except InvalidValue as error:
            raise QueryError(f"Bad value for {self.title}: {error}".removesuffix("?")) from None

    def narrow(self, queryset: QuerySet[Any], text: str) -> QuerySet[Any]:
        """Observations are narrowed by the search field of the same name."""
        return matching(queryset, FIELDS[self.parameter_name or ""].read(Value(text)))


def matching(observations: QuerySet[Any], condition: Condition) -> QuerySet[Any]:
    with time_budget():
        ids = matching_rows(condition, include_suppressed=True)
    return observations.filter(id__in=RawSQL(ids.text, ids.parameters))
