"""The API view that streams findings as a file."""

from django.http import StreamingHttpResponse
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request

from search.findings.exports import FORMATS, export_lines
from search.findings.filtersets import FindingFilters, find_findings
from search.findings.services import all_items
from search.findings.warnings import warnings_about
from search.models import Finding
from search.query.errors import QueryError
from search.values.text import quoted
from search.web.downloads import WARNINGS_HEADER, download


class Export(GenericAPIView[Finding]):
    # These describe the filters in the schema.
    queryset = Finding.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = FindingFilters

    @extend_schema(
        operation_id="export_findings",
        tags=["findings"],
        filters=True,
        parameters=[
            OpenApiParameter("format", str, enum=FORMATS, default="csv"),
            OpenApiParameter(
                WARNINGS_HEADER,
                str,
                OpenApiParameter.HEADER,
                response=[200],
                description="A JSON list of reasons why findings may be missing, if there are any.",
            ),
        ],
        responses={
            (200, "text/csv"): OpenApiTypes.STR,
            (200, "text/plain"): OpenApiTypes.STR,
            (200, "application/x-ndjson"): OpenApiTypes.OBJECT,
            (200, "application/sarif+json"): OpenApiTypes.OBJECT,
        },
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Download every finding that passes the filters. The default state is open."""
        filters = request.query_params
        file_format = filters.get("format") or "csv"
        if file_format not in FORMATS:
            advice = f"Use one of: {', '.join(FORMATS)}."
            raise QueryError(f"Unknown format {quoted(file_format)}", advice=advice)
        findings, warnings = find_findings(filters), warnings_about(filters)
        lines = export_lines(file_format, all_items(findings), warnings)
        return download("findings", file_format, lines, warnings)
