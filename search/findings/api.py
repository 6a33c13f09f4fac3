"""API views that go by file or by host: exposures, checks and raising a file."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.backends.rule_counts import count_by_rule
from search.components import freshness
from search.components.services import ecosystems_in_use
from search.findings.by_hand import FileChanged, accept_file, raise_file
from search.findings.forms import FileForm
from search.findings.report import report_on
from search.findings.report_serializers import CheckedReportSerializer, ReportSerializer
from search.findings.serializers import (
    FindingSerializer,
    FindingsSerializer,
    TalliesSerializer,
)
from search.findings.tasks import check_host_now
from search.hosts.services import find_host
from search.query.params import query_from
from search.results.badges import badges_of
from search.web.api import schema
from search.web.api.authentication import authenticated_api_view, require_permission
from search.web.api.openapi import FILTER_PARAMETERS, documented
from search.web.api.requests import form_data, validated
from search.web.api.searching import results_page, run_search
from search.web.api.serializers import ExposureSerializer
from search.web.errors import error_response

CHECK_SECONDS = 25


@documented("check_report", CheckedReportSerializer, request=None)
@authenticated_api_view("POST")
def check(request: Request, name: str) -> Response:
    """Ask again for the files that rules raise, where they lie under a current target.

    It answers within 25 seconds. If files are left, a job goes on with them, and `job` is its URL.
    """
    require_permission(request, "add_check")
    host = find_host(name)
    job = check_host_now(host, request.user, CHECK_SECONDS)
    job_url = job and request.build_absolute_uri(reverse("api-job", args=[job.pk]))
    return Response({**ReportSerializer(report_on(host)).data, "job": job_url})


_FILE_ANSWERS = {204: None, 400: schema.ProblemSerializer, 409: schema.ProblemSerializer}


@extend_schema(
    operation_id="accept_finding",
    tags=["workbench"],
    request=FindingSerializer,
    responses=_FILE_ANSWERS,
)
@authenticated_api_view("POST")
def accept(request: Request) -> HttpResponse:
    """Accept one file under one rule. With no `until`, that lasts until its content changes."""
    return _on_file(
        request,
        lambda g: accept_file(g["rule"], g["observation"], g["reason"], g["until"], request.user),
    )


@extend_schema(
    operation_id="raise_finding",
    tags=["workbench"],
    request=FindingSerializer,
    responses=_FILE_ANSWERS,
)
@authenticated_api_view("POST")
def raise_again(request: Request) -> HttpResponse:
    """Open a finding for one file under one rule, whether or not the rule matches it."""
    return _on_file(
        request, lambda g: raise_file(g["rule"], g["observation"], g["reason"], request.user)
    )


def _on_file(request: Request, act: Callable[[dict[str, Any]], object]) -> HttpResponse:
    require_permission(request, "add_acceptance")
    try:
        act(validated(FileForm(form_data(request))).cleaned_data)
    except FileChanged as error:
        return error_response(request, 409, str(error))
    return Response(status=204)


@documented("findings", FindingsSerializer, parameters=schema.SEARCH_PARAMETERS)
@api_view(["GET"])
def findings(request: Request) -> Response:
    """Like search, with each record's id, exposures, lists and tags."""
    results = run_search(query_from(request.query_params), request)
    extras = [
        {
            "id": record.id,
            "exposures": ExposureSerializer(marks.exposures, many=True).data,
            "lists": [found.name for found in marks.lists],
            "tags": marks.tags,
        }
        for record, marks in zip(results.records, badges_of(results.records), strict=True)
    ]
    return Response(results_page(request, results, extras))


@documented("exposures", TalliesSerializer, parameters=FILTER_PARAMETERS)
@api_view(["GET"])
def exposures(request: Request) -> Response:
    """Each rule, and how many of the matches it reports."""
    counts = count_by_rule(query_from(request.query_params))
    warnings = freshness.warnings(ecosystems_in_use() or None)
    return Response(TalliesSerializer({"results": counts, "warnings": warnings}).data)
