"""Combine a request's query text, filters and selected facets into one `Query`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from django.http import QueryDict

from search.query.conditions import Condition, negated
from search.query.errors import QueryError
from search.query.fields import FIELDS
from search.query.filters import SearchFilters
from search.query.parser import MAX_CHARACTERS, MAX_TERMS
from search.query.reader import Query, read_query
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.text import quoted, storable

FACET_PARAMS = ("with", "without")
"""The value of each is FIELD:VALUE. VALUE may start with an operator, and the rest is literal."""
_FILTER_NAMES = tuple(SearchFilters.base_filters)


def query_from(parameters: QueryDict) -> Query:
    query, choices = read_query(parameters.get("q", "")), list(selected_facets(parameters))
    fields = {text.partition(":")[0] for _, text, _ in choices}
    query = replace(
        query,
        uses_status=query.uses_status or "status" in fields,
        uses_refused=query.uses_refused or "refused" in fields,
    )
    # Building the form takes longer than many a search.
    has_filters = any(value and is_filter(name) for name, value in parameters.items())
    filters = SearchFilters(parameters).terms() if has_filters else ()
    return query.narrowed([*filters, *(term for *_, term in choices)])


def selected_facets(parameters: QueryDict) -> Iterator[tuple[str, str, Condition]]:
    """Yield the parameter's name, its text and its condition for each selected facet."""
    given = [(name, text) for name in FACET_PARAMS for text in parameters.getlist(name) if text]
    if len(given) > MAX_TERMS:
        raise QueryError(f"The chosen facets pass the limit of {MAX_TERMS} terms")
    for name, text in given:
        yield name, text, read_facet(name, text)


def read_facet(name: str, text: str) -> Condition:
    match = re.fullmatch(r"([\w.-]+):([<>]=?|[=~]?)(.+)", text, re.DOTALL)
    try:
        if not match or match[1] not in FIELDS or storable(text[:MAX_CHARACTERS]) != text:
            raise InvalidValue(f"{quoted(text)} is not like country:NL")
        term = FIELDS[match[1]].read(Value(match[3], match[2], is_quoted=True, position=None))
    except InvalidValue as error:
        raise QueryError(f"Bad value for {name}: {error}".rstrip("?.")) from None
    return term if name == "with" else negated(term)


def is_filter(name: str) -> bool:
    """Whether a parameter belongs to the filter form. A range has one for each end."""
    return name.startswith(_FILTER_NAMES)


def filter_params(parameters: QueryDict) -> QueryDict:
    """Return only the parameters that decide which files match, without sorting or paging."""
    kept = QueryDict(mutable=True)
    for name, values in parameters.lists():
        if (name in ("q", *FACET_PARAMS) or is_filter(name)) and any(values):
            kept.setlist(name, values)
    return kept
