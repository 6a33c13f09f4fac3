"""API views for components and advisories."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.http import Http404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.components import freshness, serializers, services
from search.components.descriptions import describe
from search.components.exports import FORMATS, export_lines
from search.components.filtersets import CopyFilters, FileFilters, Selection, find_gaps, select
from search.ecosystems import ECOSYSTEMS
from search.models import Advisory, ComponentCopy, ComponentGap
from search.query.errors import QueryError
from search.values.text import quoted, storable
from search.web.api.openapi import operation
from search.web.api.pagination import PagedListView, PagedView
from search.web.downloads import WARNINGS_HEADER, download
from search.web.errors import error_response

_TAGS = ["components"]
_PAGING = [OpenApiParameter("page", int), OpenApiParameter("limit", int)]


def _freshness(warnings: list[str]) -> dict[str, Any]:
    given = {"coverage": freshness.coverage(), "warnings": warnings}
    return dict(serializers.FreshnessSerializer(given).data)


class _CopyList(PagedView):
    # These describe the filters in the schema.
    queryset = ComponentCopy.objects.none()
    filterset_class: Any = CopyFilters

    def page_of(self, selection: Selection, under: Sequence[Advisory] = ()) -> dict[str, Any]:
        copies = services.copies_of(
            self.paginate_queryset(services.ordered_ids(selection.copies)) or ()
        )
        rows = [(copy.under(under) if under else copy).as_dict() for copy in copies]
        page: dict[str, Any] = self.get_paginated_response(rows).data
        return page | {"gaps": selection.gap_count} | _freshness(selection.warnings())


class Components(_CopyList):
    @extend_schema(
        operation_id="list_components",
        tags=_TAGS,
        filters=True,
        parameters=_PAGING,
        responses=serializers.ComponentCopiesSerializer,
    )
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Each copy of a component, installed or declared, the most severely affected first."""
        return Response(self.page_of(select(request.query_params)))


class OneAdvisory(_CopyList):
    filterset_class = None

    @extend_schema(
        operation_id="advisory",
        tags=_TAGS,
        parameters=_PAGING,
        responses=serializers.AdvisoryAnswerSerializer,
    )
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        """An advisory by its id or an alias, and the copies that it affects or may affect.

        Each copy's `status`, `severity`, `advisories` and `fixed_in` are for this flaw alone.
        """
        name = storable(kwargs["advisory_id"])
        if not (records := services.advisories_named(name)):
            message = (
                f"No advisory {quoted(name)} is loaded, so nothing is known of what it affects."
            )
            return error_response(request._request, 404, message)
        page = self.page_of(select({"advisory": name}), records)
        return Response({"records": [describe(each) for each in records]} | page)


class Export(_CopyList):
    @extend_schema(
        operation_id="export_components",
        tags=_TAGS,
        filters=True,
        parameters=[
            OpenApiParameter("format", str, enum=FORMATS, default="csv"),
            OpenApiParameter(
                WARNINGS_HEADER,
                str,
                OpenApiParameter.HEADER,
                response=[200],
                description="A JSON list of what the answer cannot tell, if there is anything.",
            ),
        ],
        responses={
            (200, "text/csv"): OpenApiTypes.STR,
            (200, "text/plain"): OpenApiTypes.STR,
            (200, "application/x-ndjson"): OpenApiTypes.OBJECT,
            (200, "application/vnd.cyclonedx+json"): OpenApiTypes.OBJECT,
        },
    )
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        """Download every copy that passes the filters."""
        file_format = request.query_params.get("format") or "csv"
        if file_format not in FORMATS:
            advice = f"Use one of: {', '.join(FORMATS)}."
            raise QueryError(f"Unknown format {quoted(file_format)}", advice=advice)
        selection = select(request.query_params)
        lines = export_lines(file_format, selection)
        return download("components", file_format, lines, selection.warnings())


class Gaps(PagedListView):
    queryset = ComponentGap.objects.none()
    serializer_class = serializers.ComponentGapSerializer
    filterset_class = FileFilters

    @extend_schema(operation_id="list_component_gaps", tags=_TAGS)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """The files that may hold components which are not known, each with the cause."""
        gaps = services.gaps_of(self.paginate_queryset(find_gaps(request.query_params)) or ())
        return self.get_paginated_response([gap.as_dict() for gap in gaps])


@operation("components", "component", {200: serializers.ComponentVersionsSerializer})
@api_view(["GET"])
def component(request: Request, ecosystem: str, name: str) -> Response:
    """The versions of one package that are installed or declared anywhere, the highest first."""
    if ecosystem not in ECOSYSTEMS:
        raise Http404
    filters = {"ecosystem": ecosystem, "name": storable(name)}
    selection = select(filters)
    answer = {
        "versions": services.versions_of(**filters),
        "gaps": selection.gap_count,
        "copies_url": request.build_absolute_uri(
            f"{reverse('api-components')}?{urlencode(filters)}"
        ),
        "coverage": freshness.coverage(),
        "warnings": selection.warnings(),
    }
    return Response(serializers.ComponentVersionsSerializer(answer).data)


@operation("components", "advisory_coverage", {200: serializers.FreshnessSerializer})
@api_view(["GET"])
def coverage(request: Request) -> Response:
    """How many advisories each ecosystem has, and how old they are."""
    return Response(_freshness(freshness.warnings()))
