"""API views for the list of findings, decisions on them, and patterns."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.findings.decisions import Outcome, decide
from search.findings.exposed import exposed_by
from search.findings.filtersets import FindingFilters, find_findings
from search.findings.forms import DecisionForm, PatternForm
from search.findings.pattern_edits import add_pattern, remove_pattern
from search.findings.serializers import (
    DecisionSerializer,
    EventSerializer,
    FindingHistorySerializer,
    NewPatternSerializer,
    OutcomesSerializer,
    PatternSerializer,
    StartedJobSerializer,
    TrackedFindingSerializer,
)
from search.findings.services import history_of, items_of, visible_findings, visible_ids
from search.findings.tasks import check_chosen
from search.models import DecisionPattern, Finding
from search.query.errors import QueryError
from search.results.serializers import EvidenceRowSerializer
from search.values.text import quoted, storable
from search.web.api import schema
from search.web.api.authentication import authenticated_api_view, require_permission
from search.web.api.openapi import documented
from search.web.api.pagination import PagedListView
from search.web.api.requests import form_data, validated


@extend_schema_view(get=extend_schema(operation_id="list_findings", tags=["findings"]))
class TrackedFindings(PagedListView):
    """Findings with their states. The default state is open, and the most severe come first."""

    queryset = Finding.objects.none()
    serializer_class = TrackedFindingSerializer
    filterset_class = FindingFilters

    def list(self, request: Request, *arguments: Any, **options: Any) -> Response:
        ids = find_findings(request.query_params).values_list("id", flat=True)
        items = items_of(self.paginate_queryset(ids) or ())
        return self.get_paginated_response([item.as_dict() for item in items])


@documented("get_finding", FindingHistorySerializer)
@api_view(["GET"])
def finding(request: Request, finding_id: int) -> Response:
    """One finding, with all of its events."""
    found = get_object_or_404(visible_findings(), id=finding_id)
    events = [
        EventSerializer({**vars(event), "url": url}).data
        for event, url in history_of(found.events.order_by("id"))
    ]
    [item] = items_of([found.pk])
    exposed = EvidenceRowSerializer(exposed_by(item).rows, many=True).data
    return Response({**item.as_dict(), "exposed": exposed, "events": events})


@extend_schema(
    operation_id="decide_findings",
    tags=["findings"],
    request=DecisionSerializer,
    responses={200: OutcomesSerializer, 202: StartedJobSerializer, 400: schema.ProblemSerializer},
)
@authenticated_api_view("POST")
def decisions(request: Request) -> Response:
    """Act on some findings, chosen by `ids` or by `filter`. A check runs as a job."""
    given = form_data(request, but=("ids", "filter"))
    is_check = given.get("action") == "check"
    require_permission(request, "add_check" if is_check else "add_acceptance")
    ids = _chosen(request)
    if is_check:
        job = check_chosen(ids, request.user, reverse("findings"))
        return Response({"job": request.build_absolute_uri(reverse("api-job", args=[job.pk]))}, 202)
    outcomes = decide(ids, validated(DecisionForm(given)).decision(), request.user)
    return Response({outcome.value: outcomes[outcome] for outcome in Outcome})


def _chosen(request: Request) -> list[int]:
    body: Any = request.data
    ids, filters = body.get("ids"), body.get("filter")
    if (ids is None) == (filters is None):
        raise QueryError("Give either ids or filter")
    if filters is not None:
        if not isinstance(filters, dict):
            raise QueryError("filter: Give a JSON object")
        # A filter that was misspelt, and so ignored, would choose far too many.
        for name in filters.keys() - FindingFilters.base_filters.keys():
            raise QueryError(f"filter: Unknown parameter {quoted(name)}")
        chosen = find_findings({name: storable(str(value)) for name, value in filters.items()})
        return list(chosen.values_list("id", flat=True))
    if not (isinstance(ids, list) and all(type(i) is int and 0 < i < 2**62 for i in ids)):
        raise QueryError("ids: Give a JSON list of findings' ids")
    for unknown in sorted(set(ids).difference(found := visible_ids(ids))):
        raise QueryError(f"ids: There is no finding {unknown}")
    return found


@documented("list_patterns", PatternSerializer(many=True), methods=["GET"])
@documented("add_pattern", PatternSerializer, methods=["POST"], request=NewPatternSerializer)
@authenticated_api_view("GET", "POST")
def patterns(request: Request) -> Response:
    """Decisions for every file that matches a query. One query and rule have one pattern."""
    if request.method == "GET":
        return Response(PatternSerializer(DecisionPattern.objects.order_by("id"), many=True).data)
    require_permission(request, "add_acceptance")
    pattern, _ = add_pattern(validated(PatternForm(form_data(request))).pattern(request.user))
    return Response(PatternSerializer(pattern).data)


@documented("delete_pattern", None, 204)
@authenticated_api_view("DELETE")
def pattern(request: Request, pattern_id: int) -> Response:
    """Delete a pattern, and reopen the findings that it decided."""
    require_permission(request, "add_acceptance")
    remove_pattern(get_object_or_404(DecisionPattern, id=pattern_id), request.user)
    return Response(status=204)
