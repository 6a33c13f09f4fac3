"""API views for owners, and for the estate's digest."""

from collections.abc import Callable, Mapping
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from search.alerts import channels, delivery
from search.alerts.serializers import TestResultSerializer
from search.models import Estate, Owner
from search.models.owners import DigestRecipient
from search.owners.forms import EstateForm, OwnerForm
from search.owners.messages import sample_payload
from search.owners.serializers import (
    DigestSettingsSerializer,
    EstateSerializer,
    OwnerSerializer,
    OwnerSettingsSerializer,
    SavedOwnerSerializer,
)
from search.owners.services import delete_owner, save_recipient, send_now
from search.query.errors import QueryError
from search.values.text import clean_label, fold
from search.web.api import schema
from search.web.api.authentication import authenticated_api_view, require_permission
from search.web.api.openapi import V
from search.web.api.requests import body_of
from search.web.edits import Result, valid_edit


def _documented(
    name: str, method: str, responses: dict[int, Any], request: Any = None
) -> Callable[[V], V]:
    responses = responses | {400: schema.ProblemSerializer}
    return extend_schema(
        operation_id=name, tags=["owners"], methods=[method], request=request, responses=responses
    )


def _save(request: Request, owner: Owner, given: Mapping[str, Any]) -> Response:
    form = valid_edit(OwnerForm, owner, given)
    result = Result.UPDATED if form.changes() else Result.UNCHANGED
    result = result if owner.pk else Result.ADDED
    warnings = save_recipient(form, request.user)
    saved = {**OwnerSerializer(owner).data, "result": result, "warnings": warnings}
    return Response(saved, 201 if result is Result.ADDED else 200)


@_documented("list_owners", "GET", {200: OwnerSerializer(many=True)})
@_documented(
    "save_owner", "POST", dict.fromkeys([200, 201], SavedOwnerSerializer), OwnerSettingsSerializer
)
@authenticated_api_view("GET", "POST")
def owners(request: Request) -> Response:
    """GET lists the owners. POST adds one, or updates the one with this name in any letter case."""
    if request.method == "GET":
        require_permission(request, "view_owner")
        return Response(OwnerSerializer(Owner.objects.all(), many=True).data)
    given = body_of(request)
    found = Owner.objects.filter(key=fold(clean_label(str(given.get("name") or "")))).first()
    require_permission(request, "change_owner" if found else "add_owner")
    return _save(request, found or Owner(), given | ({"name": found.name} if found else {}))


@_documented("get_owner", "GET", {200: OwnerSerializer})
@_documented("update_owner", "PATCH", {200: SavedOwnerSerializer}, OwnerSettingsSerializer)
@_documented("delete_owner", "DELETE", {204: None})
@authenticated_api_view("GET", "PATCH", "DELETE")
def owner(request: Request, owner_id: int) -> Response:
    """PATCH changes the fields that it gives, and can rename. DELETE refuses one with targets."""
    verb = {"PATCH": "change", "DELETE": "delete"}.get(request.method or "", "view")
    require_permission(request, f"{verb}_owner")
    found = get_object_or_404(Owner, id=owner_id)
    if request.method == "PATCH":
        return _save(request, found, body_of(request))
    if request.method == "DELETE":
        delete_owner(found, request.user)
        return Response(status=204)
    return Response(OwnerSerializer(found).data)


@_documented("get_estate_digest", "GET", {200: EstateSerializer})
@_documented("update_estate_digest", "PATCH", {200: EstateSerializer}, DigestSettingsSerializer)
@authenticated_api_view("GET", "PATCH")
def estate(request: Request) -> Response:
    """Where and when the digest of all findings is sent."""
    require_permission(request, "change_estate" if request.method == "PATCH" else "view_estate")
    found = Estate.load()
    if request.method == "PATCH":
        save_recipient(valid_edit(EstateForm, found, body_of(request)), request.user)
    return Response(EstateSerializer(found).data)


def _recipient_to_change(request: Request, owner_id: int | None) -> DigestRecipient:
    require_permission(request, "change_estate" if owner_id is None else "change_owner")
    return Estate.load() if owner_id is None else get_object_or_404(Owner, id=owner_id)


def send_test(operation_id: str) -> Any:
    """Return the view for an owner's route or the estate's. Each needs its own operation id."""

    @_documented(operation_id, "POST", {200: TestResultSerializer(many=True)})
    @authenticated_api_view("POST")
    def view(request: Request, owner_id: int | None = None) -> Response:
        """Send a test message to each address, and return what each receiver answered."""
        recipient = _recipient_to_change(request, owner_id)
        if not recipient.addresses:
            raise QueryError(channels.NO_ADDRESS)
        results = channels.send_test(recipient, sample_payload(recipient), request.user)
        return Response(TestResultSerializer(results, many=True).data)

    return view


def send(operation_id: str) -> Any:
    @_documented(operation_id, "POST", {202: None})
    @authenticated_api_view("POST")
    def view(request: Request, owner_id: int | None = None) -> Response:
        """Have a worker send the next digest now, and any that were refused."""
        recipient = _recipient_to_change(request, owner_id)
        send_now(recipient, request.user)
        delivery.send_again(recipient)
        return Response(status=202)

    return view
