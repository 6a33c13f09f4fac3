"""API views for scans."""

import django_filters
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from search.models import Scan, Target
from search.monitoring.coverage import recent_scans
from search.monitoring.scan_changes import KINDS, changes_of
from search.monitoring.serializers import DifferencesSerializer, ScanSerializer
from search.query.errors import QueryError
from search.web.api import schema
from search.web.api.pagination import PagedListView
from search.web.api.requests import int_param


class _ScanFilters(django_filters.FilterSet):  # type: ignore[misc]
    target = django_filters.ModelChoiceFilter(queryset=Target.objects.all())
    outcome = django_filters.ChoiceFilter(choices=Scan.Outcome.choices)


@extend_schema_view(get=extend_schema(operation_id="list_scans", tags=["monitoring"]))
class Scans(PagedListView):
    """Every crawl, newest first."""

    queryset = Scan.objects.none()
    serializer_class = ScanSerializer
    filterset_class = _ScanFilters

    def get_queryset(self) -> QuerySet[Scan]:
        return recent_scans()


@extend_schema_view(get=extend_schema(operation_id="get_scan", tags=["monitoring"]))
class OneScan(generics.RetrieveAPIView[Scan]):
    queryset = Scan.objects.none()
    serializer_class = ScanSerializer
    lookup_url_kwarg = "scan_id"

    def get_queryset(self) -> QuerySet[Scan]:
        return recent_scans()


@extend_schema(
    operation_id="list_scan_differences",
    tags=["monitoring"],
    parameters=[
        OpenApiParameter("kind", str, enum=list(KINDS)),
        OpenApiParameter("limit", int, default=schema.DEFAULT_LIMIT),
        OpenApiParameter("after", int, description="Where to resume. The URL in next holds it."),
    ],
    responses={200: DifferencesSerializer, 400: schema.ProblemSerializer},
)
@api_view(["GET"])
def differences(request: Request, scan_id: int) -> Response:
    """What a scan found added, changed, gone, no longer listed or refused."""
    scan = get_object_or_404(recent_scans(), pk=scan_id)
    kind = request.query_params.get("kind", "")
    if kind and kind not in KINDS:
        raise QueryError("Unknown kind", advice=f"Use one of: {', '.join(KINDS)}.")
    after = int_param(request, "after", 0, 0, 2**62)
    limit = int_param(request, "limit", schema.DEFAULT_LIMIT, 1, schema.MAX_LIMIT)
    items, after_next = changes_of(scan, kind, after, limit)
    here = request.build_absolute_uri()
    return Response(
        {
            "next": after_next and replace_query_param(here, "after", after_next),
            "results": [{"kind": kind, **record.as_dict()} for kind, record in items],
        }
    )
