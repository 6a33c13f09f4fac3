"""Running a search for an API view, and turning its results into an answer."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from search.backends.searches import Results, search
from search.query.reader import Query
from search.web.api import schema
from search.web.api.requests import int_param


def search_options(request: Request) -> dict[str, Any]:
    return {
        "sort": request.query_params.get("sort", ""),
        "cursor": request.query_params.get("cursor", ""),
        "limit": int_param(request, "limit", schema.DEFAULT_LIMIT, 1, schema.MAX_LIMIT),
    }


def run_search(query: Query, request: Request) -> Results:
    return search(query, **search_options(request))


def results_page(
    request: Request, results: Results, extras: Sequence[dict[str, Any]] = ()
) -> dict[str, Any]:
    """Return a page of results as a dict. `extras` holds more keys for each record, in order."""
    cursor, records = results.next_cursor, [record.as_dict() for record in results.records]
    return {
        "count": results.count,
        "count_is_exact": results.count_is_exact,
        "next": cursor and replace_query_param(request.build_absolute_uri(), "cursor", cursor),
        "results": [record | (extra or {}) for record, extra in zip_longest(records, extras)],
    }
