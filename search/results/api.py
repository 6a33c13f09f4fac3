"""API views for searches, facets and groups."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.backends.facets import facets
from search.backends.groups import GROUPINGS, search_groups
from search.query.params import query_from
from search.results.serializers import FacetsSerializer, GroupsSerializer
from search.web.api import schema
from search.web.api.openapi import FILTER_PARAMETERS, documented
from search.web.api.searching import results_page, run_search, search_options


@extend_schema(
    operation_id="search",
    tags=["search"],
    parameters=schema.SEARCH_PARAMETERS,
    responses={200: schema.SearchResultsSerializer, 400: schema.ProblemSerializer},
)
@api_view(["GET", "HEAD"])
def search_files(request: Request) -> Response:
    """Find observations. The Syntax page explains the query language."""
    return Response(results_page(request, run_search(query_from(request.query_params), request)))


@documented("facets", FacetsSerializer, parameters=FILTER_PARAMETERS)
@api_view(["GET"])
def result_facets(request: Request) -> Response:
    """The commonest values among the matches, and a timeline."""
    found = facets(query_from(request.query_params), request.query_params.get("sort", ""))
    panels = [
        {"name": name, "distinct": found.distinct[name], "values": buckets}
        for name, buckets in found.buckets.items()
    ]
    return Response(FacetsSerializer(vars(found) | {"facets": panels}).data)


@documented(
    "groups",
    GroupsSerializer,
    parameters=[OpenApiParameter("group", str, enum=list(GROUPINGS)), *schema.SEARCH_PARAMETERS],
)
@api_view(["GET"])
def groups(request: Request) -> Response:
    """The first match for each content or host, and how many there are."""
    by = request.query_params.get("group") or "content"
    results, sizes = search_groups(query_from(request.query_params), by, **search_options(request))
    return Response(results_page(request, results, [{"matches": size} for size in sizes]))
