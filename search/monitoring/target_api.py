"""API views that list, add, update, delete and scan targets."""

from collections import Counter
from typing import Any

import django_filters
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.models import Target
from search.models.suppression import Suppressed
from search.monitoring import target_edits
from search.monitoring.coverage import State, covered_targets
from search.monitoring.serializers import (
    MAX_TARGETS_AT_ONCE,
    ManyTargetsSerializer,
    SavedTargetSerializer,
    SavedTargetsSerializer,
    TargetSerializer,
    TargetSettingsSerializer,
)
from search.monitoring.target_edits import COVERAGE_KEYS, Edit, NotScannable, Row
from search.monitoring.targets import key_of
from search.query.errors import QueryError
from search.store.outbox import write_transaction
from search.values import InvalidValue
from search.values.urls import parse_url
from search.web.api import schema
from search.web.api.authentication import WritableView, authenticated_api_view, require_permission
from search.web.api.openapi import operation
from search.web.api.pagination import PagedListView
from search.web.api.requests import body_of
from search.web.edits import BadFields, Result, unknown_fields
from search.web.errors import error_response


class _Filters(django_filters.FilterSet):  # type: ignore[misc]
    state = django_filters.ChoiceFilter(choices=[(state.value, state.label) for state in State])
    url = django_filters.CharFilter(method="by_url", help_text="Only the target with this URL.")

    def by_url(self, targets: QuerySet[Target], name: str, text: str) -> QuerySet[Target]:
        try:
            return targets.filter(key=key_of(parse_url(text)))
        except InvalidValue as error:
            raise BadFields([f"url: {error}"]) from None


@extend_schema_view(get=extend_schema(operation_id="list_targets", tags=["monitoring"]))
class Targets(WritableView, PagedListView):
    """Every target, with where it stands."""

    queryset = Target.objects.none()
    serializer_class = TargetSerializer
    filterset_class = _Filters

    def get_queryset(self) -> QuerySet[Target]:
        return covered_targets()

    @operation(
        "monitoring",
        "save_target",
        dict.fromkeys([200, 201], SavedTargetSerializer),
        TargetSettingsSerializer,
    )
    def post(self, request: Request) -> Response:
        """Add a target, or update the one that has this URL."""
        if isinstance(request.data, list):
            raise QueryError("Give one target", advice="Many go to /api/v1/targets/bulk.")
        [saved] = _save(request, [Row("", body_of(request))])
        return Response(saved, 201 if saved["result"] == Result.ADDED else 200)


@operation("monitoring", "save_targets", {200: SavedTargetsSerializer}, ManyTargetsSerializer)
@authenticated_api_view("POST")
def save_many(request: Request) -> Response:
    """Add or update many targets by URL. If one is bad, none is stored."""
    body = body_of(request)
    items = body.get("targets")
    if problems := unknown_fields(body, ["targets"]):
        raise BadFields(problems)
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise BadFields(["targets: Give a JSON list of objects."])
    if len(items) > MAX_TARGETS_AT_ONCE:
        raise BadFields([f"targets: Give at most {MAX_TARGETS_AT_ONCE:,} at once."])
    saved = _save(request, [Row(f"targets[{n}].", item) for n, item in enumerate(items)])
    counts = Counter(target["result"] for target in saved)
    return Response({**{result.value: counts[result] for result in Result}, "results": saved})


def _save(request: Request, rows: list[Row]) -> list[dict[str, Any]]:
    with write_transaction():
        keys = set(Target.objects.values_list("key", flat=True))
        # Permission comes first, since errors and "unchanged" tell of a target's settings.
        for exists in {target_edits.key_in(row) in keys for row in rows} or {False}:
            require_permission(request, "change_target" if exists else "add_target")
        edits = target_edits.check_rows(Row(place, _settings(given)) for place, given in rows)
        target_edits.store_edits(edits, request.user)
        return _answers(request, edits, rows)


def _settings(given: Any) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name not in COVERAGE_KEYS}


def _answers(request: Request, edits: list[Edit], rows: list[Row]) -> list[dict[str, Any]]:
    ignored = [key for key in COVERAGE_KEYS if any(key in row.values for row in rows)]
    remarks = [f"Read only, and so ignored: {', '.join(ignored)}."] * bool(ignored)
    stored = covered_targets().in_bulk([edit.target.pk for edit in edits])
    serializer = TargetSerializer(context={"request": request})
    return [
        serializer.to_representation(stored[edit.target.pk])
        | {"result": edit.result.value, "warnings": edit.warnings + remarks}
        for edit in edits
    ]


def _find(target_id: int) -> Target:
    return get_object_or_404(covered_targets(), pk=target_id)


class OneTarget(WritableView):
    @operation("monitoring", "get_target", {200: TargetSerializer})
    def get(self, request: Request, target_id: int) -> Response:
        """One target, with where it stands."""
        return Response(TargetSerializer(_find(target_id), context={"request": request}).data)

    @operation(
        "monitoring", "update_target", {200: SavedTargetSerializer}, TargetSettingsSerializer
    )
    def patch(self, request: Request, target_id: int) -> Response:
        """Change the fields that are given. A target with a new URL starts as never scanned."""
        require_permission(request, "change_target")
        given = body_of(request)
        with write_transaction():
            edit = target_edits.check_edit(_find(target_id), _settings(given), Suppressed.load())
            target_edits.store_edits([edit], request.user)
            return Response(_answers(request, [edit], [Row("", given)])[0])

    @operation("monitoring", "delete_target", {204: None})
    def delete(self, request: Request, target_id: int) -> Response:
        """Remove a target. Its files, scans and findings stay."""
        require_permission(request, "delete_target")
        target_edits.remove_target(_find(target_id), request.user)
        return Response(status=204)


@operation("monitoring", "scan_target", {202: TargetSerializer, 409: schema.ProblemSerializer})
@authenticated_api_view("POST")
def scan(request: Request, target_id: int) -> HttpResponse:
    """Make a target due now, for a worker. Its `last_scan` changes when the scan has ended."""
    require_permission(request, "change_target")
    if problems := unknown_fields(body_of(request), []):
        raise BadFields(problems)
    try:
        target_edits.request_scan(_find(target_id), request.user)
    except NotScannable as error:
        return error_response(request, 409, f"The target will not be scanned. {error}")
    return Response(TargetSerializer(_find(target_id), context={"request": request}).data, 202)
