"""Targets and scans."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from search.api import schema
from search.api.listing import Listing, SecondsField
from search.api.parameters import number_from
from search.models import Scan, Target
from search.query.errors import QueryError
from search.watch.coverage import State, covered_targets, recent_scans
from search.watch.differences import KINDS, differences_of


class ScanSerializer(serializers.ModelSerializer[Scan]):
    started = SecondsField()
    updated = SecondsField(help_text="Its last sign of life, or its end.")
    counts = serializers.DictField(child=serializers.IntegerField())
    problems = serializers.ListField(child=serializers.CharField(), help_text="The first 500.")
    differences_url = serializers.HyperlinkedIdentityField(
        "api-scan-differences", lookup_url_kwarg="scan_id"
    )

    class Meta:
        model = Scan
        fields = [
            *("id", "url", "target", "started", "updated", "outcome", "could_not_look"),
            *("summary", "counts", "problem_count", "problems", "differences_url"),
        ]


class TargetSerializer(serializers.ModelSerializer[Target]):
    state = serializers.ChoiceField([state.value for state in State])
    is_expired = serializers.BooleanField()
    last_scan = ScanSerializer(allow_null=True)
    next_scan = serializers.DateTimeField(allow_null=True, format="%Y-%m-%dT%H:%M:%SZ")

    class Meta:
        model = Target
        fields = [
            *("id", "url", "owner", "authorised_by", "authorised_until", "is_expired"),
            *("state", "exposed_files", "last_scan", "next_scan"),
        ]


class DifferenceSerializer(schema.RecordSerializer):
    """A record, and how the scan found it changed."""

    def get_fields(self) -> dict[str, Any]:
        return {"kind": serializers.ChoiceField(list(KINDS)), **super().get_fields()}


class DifferencesSerializer(serializers.Serializer[Any]):
    next = serializers.CharField(allow_null=True)
    results = DifferenceSerializer(many=True)


class _TargetFilters(django_filters.FilterSet):  # type: ignore[misc]
    state = django_filters.ChoiceFilter(choices=[(state.value, state.label) for state in State])


class _ScanFilters(django_filters.FilterSet):  # type: ignore[misc]
    target = django_filters.ModelChoiceFilter(queryset=Target.objects.all())
    outcome = django_filters.ChoiceFilter(choices=Scan.Outcome.choices)


@extend_schema_view(get=extend_schema(operation_id="list_targets", tags=["monitoring"]))
class Targets(Listing):
    """Every target, with where it stands."""

    queryset = Target.objects.none()
    serializer_class = TargetSerializer
    filterset_class = _TargetFilters

    def get_queryset(self) -> QuerySet[Target]:
        return covered_targets()


@extend_schema_view(get=extend_schema(operation_id="list_scans", tags=["monitoring"]))
class Scans(Listing):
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
    after = number_from(request, "after", 0, 0, 2**62)
    limit = number_from(request, "limit", schema.DEFAULT_LIMIT, 1, schema.MAX_LIMIT)
    items, after_next = differences_of(scan, kind, after, limit)
    here = request.build_absolute_uri()
    return Response(
        {
            "next": after_next and replace_query_param(here, "after", after_next),
            "results": [{"kind": kind, **record.as_dict()} for kind, record in items],
        }
    )
