"""Marking one secret as changed, and undoing that, from a page or by the API."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from search.findings.secret_marks import UnknownSecret, mark_secret, unmark_secret
from search.findings.serializers import SecretMarkSerializer
from search.results.inspections import marks_of
from search.values.text import counted
from search.web.api import schema
from search.web.api.authentication import authenticated_api_view, require_permission
from search.web.errors import error_response
from search.web.navigation import redirect_back

_ANSWERS = {200: SecretMarkSerializer, 404: schema.ProblemSerializer}


def _parsed(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError:
        raise UnknownSecret from None


@require_POST
@login_required
@permission_required("search.add_acceptance", raise_exception=True)
def mark(request: HttpRequest, fingerprint: str) -> HttpResponse:
    try:
        if "undo" in request.POST:
            count = counted(len(unmark_secret(_parsed(fingerprint), request.user)), "finding")
            messages.success(request, f"The mark is undone. That left {count} to do again.")
        else:
            count = counted(len(mark_secret(_parsed(fingerprint), request.user)), "finding")
            messages.success(request, f"It is marked as changed in every file. That fixed {count}.")
    except UnknownSecret as error:
        messages.error(request, f"Nothing was done. {error}")
    return redirect_back(request)


@extend_schema(
    methods=["POST"],
    operation_id="mark_secret",
    tags=["findings"],
    request=None,
    responses=_ANSWERS,
)
@extend_schema(
    methods=["DELETE"], operation_id="unmark_secret", tags=["findings"], responses=_ANSWERS
)
@authenticated_api_view("POST", "DELETE")
def mark_by_api(request: Request, fingerprint: str) -> HttpResponse:
    """Mark a secret as changed in every file that holds it, or with DELETE, undo that."""
    require_permission(request, "add_acceptance")
    act = mark_secret if request.method == "POST" else unmark_secret
    try:
        ids = act(key := _parsed(fingerprint), request.user)
    except UnknownSecret as error:
        return error_response(request, 404, str(error))
    answer = {"fingerprint": key.hex(), "mark": marks_of([key]).get(key), "findings": ids}
    return Response(SecretMarkSerializer(answer).data)
