from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from search.api import schema
from search.api.parameters import number_from
from search.query.asking import query_from
from search.query.reader import Query
from search.query.run import Results, search


@extend_schema(
    operation_id="search",
    tags=["search"],
    parameters=schema.SEARCH_PARAMETERS,
    responses={200: schema.SearchResultsSerializer, 400: schema.ProblemSerializer},
)
@api_view(["GET", "HEAD"])
def search_files(request: Request) -> Response:
    """Find observations. The Syntax page explains the query language."""
    return Response(page_of(request, searched(query_from(request.query_params), request)))


def search_with(request: Request) -> dict[str, Any]:
    return {
        "sort": request.query_params.get("sort", ""),
        "cursor": request.query_params.get("cursor", ""),
        "limit": number_from(request, "limit", schema.DEFAULT_LIMIT, 1, schema.MAX_LIMIT),
    }


def searched(query: Query, request: Request) -> Results:
    return search(query, **search_with(request))


def page_of(
    request: Request, results: Results, extras: Sequence[dict[str, Any]] = ()
) -> dict[str, Any]:
    cursor, records = results.next_cursor, [record.as_dict() for record in results.records]
    return {
        "count": results.count,
        "count_is_exact": results.count_is_exact,
        "next": cursor and replace_query_param(request.build_absolute_uri(), "cursor", cursor),
        "results": [record | (extra or {}) for record, extra in zip_longest(records, extras)],
    }
