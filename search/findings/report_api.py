"""API views for the reports on a host, a target and an owner, and for the monthly summary."""

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.findings import summary_output
from search.findings.report import report_on
from search.findings.report_serializers import (
    MonthlySummarySerializer,
    OwnerReportSerializer,
    ReportSerializer,
    TargetReportSerializer,
)
from search.findings.summary import summarise
from search.hosts.services import find_host
from search.models import Owner
from search.monitoring.coverage import covered_targets
from search.monitoring.ownership import NO_OWNER
from search.query.errors import QueryError
from search.values.text import quoted
from search.web.api import schema
from search.web.api.openapi import documented
from search.web.downloads import download

_SUMMARY_FORMATS = ("json", "csv")


@documented("get_report", ReportSerializer)
@api_view(["GET"])
def host_report(request: Request, name: str) -> Response:
    return Response(ReportSerializer(report_on(find_host(name))).data)


@documented("get_target_report", TargetReportSerializer)
@api_view(["GET"])
def target_report(request: Request, target_id: int) -> Response:
    """The findings under a target by rule, with advice for each of its servers."""
    target = get_object_or_404(covered_targets(), id=target_id)
    return Response(TargetReportSerializer(report_on(target)).data)


@documented("get_owner_report", OwnerReportSerializer)
@api_view(["GET"])
def owner_report(request: Request, owner_id: int) -> Response:
    """An owner's findings by rule, with advice for each of their servers."""
    return Response(OwnerReportSerializer(report_on(get_object_or_404(Owner, id=owner_id))).data)


@extend_schema(
    operation_id="get_monthly_summary",
    tags=["findings"],
    parameters=[
        OpenApiParameter("month", str, description="As YYYY-MM. The default is this month so far."),
        OpenApiParameter("owner", str, description=f"The whole name, or {NO_OWNER}."),
        OpenApiParameter("format", str, enum=_SUMMARY_FORMATS, default="json"),
    ],
    responses={
        (200, "application/json"): MonthlySummarySerializer,
        (200, "text/csv"): OpenApiTypes.STR,
        400: schema.ProblemSerializer,
    },
)
@api_view(["GET"])
def summary(request: Request) -> HttpResponseBase:
    """The figures of one month, by severity and by owner, and the trend of the year up to it."""
    given = request.query_params
    if (file_format := given.get("format") or "json") not in _SUMMARY_FORMATS:
        advice = f"Use one of: {', '.join(_SUMMARY_FORMATS)}."
        raise QueryError(f"Unknown format {quoted(file_format)}", advice=advice)
    found = summarise(given.get("month"), given.get("owner"))
    if file_format == "csv":
        return download(f"summary-{found.month}", "csv", summary_output.csv_lines(found))
    return Response(summary_output.as_dict(found))
