"""API views for saved searches and their digests."""

from django.shortcuts import get_object_or_404
from django.utils.http import urlencode
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from search.alerts import channels, delivery
from search.alerts.digests import owned_by, records_of, visible_to
from search.alerts.forms import NewSavedSearchForm, SavedSearchForm
from search.alerts.messages import sample_payload
from search.alerts.serializers import (
    DigestPageSerializer,
    DigestSerializer,
    NewSavedSearchSerializer,
    SavedSearchChangeSerializer,
    SavedSearchSerializer,
    TestResultSerializer,
)
from search.query.errors import QueryError
from search.web.api import schema
from search.web.api.authentication import authenticated_api_view
from search.web.api.openapi import documented
from search.web.api.requests import body_of, form_data, int_param, validated
from search.web.edits import valid_edit


@documented("list_saved_searches", SavedSearchSerializer(many=True), methods=["GET"])
@documented(
    "save_search", SavedSearchSerializer, 201, methods=["POST"], request=NewSavedSearchSerializer
)
@authenticated_api_view("GET", "POST")
def saved_searches(request: Request) -> Response:
    if request.method == "GET":
        return Response(SavedSearchSerializer(visible_to(request.user), many=True).data)
    given = form_data(request)
    if "q" not in given:
        raise QueryError("q: This field is required")
    form = validated(NewSavedSearchForm(given | {"parameters": urlencode({"q": given["q"]})}))
    saved = form.create(request.user)
    validated(form)
    return Response(SavedSearchSerializer(saved).data, 201)


@documented("list_digests", DigestSerializer(many=True), methods=["GET"])
@extend_schema(
    operation_id="delete_saved_search",
    tags=["workbench"],
    methods=["DELETE"],
    responses={204: None},
)
@documented(
    "change_saved_search",
    SavedSearchSerializer,
    methods=["PATCH"],
    request=SavedSearchChangeSerializer,
)
@authenticated_api_view("GET", "PATCH", "DELETE")
def saved_search(request: Request, saved_id: int) -> Response:
    """GET lists a saved search's digests, newest first. PATCH changes the fields that it gives."""
    if request.method == "PATCH":
        saved = get_object_or_404(owned_by(request.user), id=saved_id)
        form = valid_edit(SavedSearchForm, saved, body_of(request))
        return Response(SavedSearchSerializer(form.update()).data)
    if request.method == "DELETE":
        get_object_or_404(owned_by(request.user), id=saved_id).delete()
        return Response(status=204)
    saved = get_object_or_404(visible_to(request.user), id=saved_id)
    return Response(DigestSerializer(saved.digests.order_by("-id"), many=True).data)


@documented(
    "get_digest",
    DigestPageSerializer,
    parameters=[OpenApiParameter("limit", int), OpenApiParameter("after", int)],
)
@authenticated_api_view("GET")
def digest(request: Request, saved_id: int, digest_id: int) -> Response:
    saved = get_object_or_404(visible_to(request.user), id=saved_id)
    found = get_object_or_404(saved.digests, id=digest_id)
    limit = int_param(request, "limit", schema.DEFAULT_LIMIT, 1, schema.MAX_LIMIT)
    records, after = records_of(found, int_param(request, "after", 0, 0, 2**62), limit)
    following = after and replace_query_param(request.build_absolute_uri(), "after", after)
    results = [record.as_dict() for record in records]
    return Response({**DigestSerializer(found).data, "next": following, "results": results})


@documented("send_again", None, 204, request=None)
@authenticated_api_view("POST")
def send_again(request: Request, saved_id: int) -> Response:
    """Resume a saved search's stopped channels, and send the digests that were refused."""
    delivery.send_again(get_object_or_404(owned_by(request.user), id=saved_id))
    return Response(status=204)


@documented("test_saved_search", TestResultSerializer(many=True), request=None)
@authenticated_api_view("POST")
def send_test(request: Request, saved_id: int) -> Response:
    """Send a test message to each address, and return what each receiver answered."""
    saved = get_object_or_404(owned_by(request.user), id=saved_id)
    if not saved.addresses:
        raise QueryError(channels.NO_ADDRESS)
    results = channels.send_test(saved, sample_payload(saved), request.user)
    return Response(TestResultSerializer(results, many=True).data)
