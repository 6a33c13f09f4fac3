"""A result set's facets, groups and findings."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.analysis.marks import marks_of
from search.api import schema, shapes
from search.api.describing import NARROWING, described
from search.api.search import page_of, search_with, searched
from search.query.asking import query_from
from search.query.exposures import Tally, tally_exposures
from search.query.facets import facets
from search.query.groups import GROUPINGS, search_groups


@described("facets", shapes.Facets, parameters=NARROWING)
@api_view(["GET"])
def result_facets(request: Request) -> Response:
    """The commonest values among the matches, and a timeline."""
    found = facets(query_from(request.query_params), request.query_params.get("sort", ""))
    panels = [
        {"name": name, "distinct": found.distinct[name], "values": buckets}
        for name, buckets in found.buckets.items()
    ]
    return Response(shapes.Facets(vars(found) | {"facets": panels}).data)


@described(
    "groups",
    shapes.Groups,
    parameters=[OpenApiParameter("group", str, enum=list(GROUPINGS)), *schema.SEARCH_PARAMETERS],
)
@api_view(["GET"])
def groups(request: Request) -> Response:
    """The first match for each content or host, and how many there are."""
    by = request.query_params.get("group") or "content"
    results, sizes = search_groups(query_from(request.query_params), by, **search_with(request))
    return Response(page_of(request, results, [{"matches": size} for size in sizes]))


@described("findings", shapes.Findings, parameters=schema.SEARCH_PARAMETERS)
@api_view(["GET"])
def findings(request: Request) -> Response:
    """Like search, with each record's id, exposures, lists and tags."""
    results = searched(query_from(request.query_params), request)
    extras = [
        {
            "id": record.id,
            "exposures": shapes.Exposure(marks.exposures, many=True).data,
            "lists": [found.name for found in marks.lists],
            "tags": marks.tags,
        }
        for record, marks in zip(results.records, marks_of(results.records), strict=True)
    ]
    return Response(page_of(request, results, extras))


def tallies_as_dicts(tallies: list[Tally]) -> Any:
    return [
        {**shapes.Rule(rule).data, "count": files, "count_is_exact": is_exact}
        for rule, files, is_exact in tallies
    ]


@described("exposures", shapes.Tallies, parameters=NARROWING)
@api_view(["GET"])
def exposures(request: Request) -> Response:
    """Each rule, and how many of the matches it raises."""
    return Response(
        {"results": tallies_as_dicts(tally_exposures(query_from(request.query_params)))}
    )
