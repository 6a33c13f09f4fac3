"""API views with which users manage their own tokens."""

from django.contrib.auth import authenticate
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from search.accounts.forms import TokenForm
from search.accounts.serializers import CreatedTokenSerializer, NewTokenSerializer, TokenSerializer
from search.accounts.tokens import make_token, revoke_token, token_with
from search.models import Token
from search.store.outbox import write_transaction
from search.web.api.authentication import authenticated_api_view
from search.web.api.openapi import documented
from search.web.api.requests import body_of, validated
from search.web.api.schema import ProblemSerializer
from search.web.edits import BadFields, unknown_fields
from search.web.errors import error_response


@never_cache
@documented("list_tokens", TokenSerializer(many=True), methods=["GET"])
@extend_schema(
    operation_id="create_token",
    tags=["workbench"],
    methods=["POST"],
    request=NewTokenSerializer,
    responses={201: CreatedTokenSerializer, 409: ProblemSerializer},
)
@authenticated_api_view("GET", "POST")
def tokens(request: Request) -> HttpResponse:
    """Your own tokens. Making one takes your password, so a leaked token cannot make others."""
    own = Token.objects.filter(user=request.user.pk).order_by("id")
    if request.method == "GET":
        return Response(TokenSerializer(own, many=True).data)
    new = NewTokenSerializer(data=body_of(request))
    problems = unknown_fields(new.initial_data, list(new.fields))
    if not new.is_valid() or problems:
        raise BadFields([*problems, *(f"{name}: {e[0]}" for name, e in new.errors.items())])
    given = new.validated_data
    form = validated(TokenForm(given))
    # A wrong password counts as a failed sign-in, so guessing here ends in the same lock-out.
    username = request.user.get_username()
    if not authenticate(request._request, username=username, password=given["password"]):
        return error_response(request, 403, "password: It is not your account's password.")
    with write_transaction():
        # The secret cannot be given again, and a request that is repeated must not pile up tokens.
        if own.filter(name=form.cleaned_data["name"]).exists() and not given["replace"]:
            message = "name: You have a token of this name. Give replace to revoke it."
            return error_response(request, 409, message)
        secret = make_token(request.user, **form.cleaned_data, replaces=given["replace"])
    return Response({**TokenSerializer(token_with(secret)).data, "token": secret}, 201)


@documented("revoke_token", None, 204)
@authenticated_api_view("DELETE")
def token(request: Request, token_id: int) -> Response:
    """Revoke one of your own tokens."""
    revoke_token(get_object_or_404(Token, user=request.user.pk, id=token_id), request.user)
    return Response(status=204)
