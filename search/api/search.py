from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from search.api import schema
from search.api.parameters import whole_number
from search.query.errors import QueryError
from search.query.filters import SearchFilters
from search.query.reader import read_query
from search.query.run import search


@extend_schema(
    operation_id="search",
    tags=["search"],
    parameters=schema.SEARCH_PARAMETERS,
    responses={200: schema.SearchResultsSerializer, 400: schema.ProblemSerializer},
)
@api_view(["GET", "HEAD"])
def search_files(request: Request) -> Response:
    """Find observations. The Syntax page explains the query language."""
    given = request.query_params
    try:
        results = search(
            read_query(given.get("q", "")).narrowed(SearchFilters(given).terms()),
            sort=given.get("sort", ""),
            cursor=given.get("cursor", ""),
            limit=whole_number(request, "limit", schema.DEFAULT_LIMIT, 1, schema.MAX_LIMIT),
        )
    except QueryError as error:
        return Response({"error": str(error), "position": error.position}, status=400)
    cursor = results.next_cursor
    return Response(
        {
            "count": results.count,
            "count_is_exact": results.count_is_exact,
            "next": cursor and replace_query_param(request.build_absolute_uri(), "cursor", cursor),
            "results": [record.as_dict() for record in results.records],
        }
    )
