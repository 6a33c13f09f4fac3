"""Authenticate, rate-limit and authorise every request. Routes are closed by default."""

import re
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import patch_cache_control

from search.accounts.clients import allows_anonymous
from search.accounts.rate_limits import SIGN_IN_PATHS, TOKENS_PATH, check_rate
from search.accounts.tokens import find_token
from search.models import Token
from search.site.sign_in import redirect_to_sign_in
from search.web.errors import database_failed, error_response, wants_json

_HEALTH, _METRICS = "/healthz", "/metrics"
# A token that leaks must not be able to make others, or to change a password.
_NEVER_BY_TOKEN = ("/admin/", "/account", *SIGN_IN_PATHS)
_WITH_WEBHOOK_SECRETS = ("/saved/", "/api/v1/saved-searches", "/api/v1/estate-digest")
# These have them too, but an owner's report does not.
_OWNERS = re.compile(r"/api/v1/owners(/\d+)?")


class AccessMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            refusal = None if request.path_info == _HEALTH else _refusal(request)
        except (InterfaceError, OperationalError) as error:
            refusal = database_failed(request, error)
        response = self._get_response(request) if refusal is None else refusal
        patch_cache_control(response, private=True)
        return response


def _refusal(request: HttpRequest) -> HttpResponseBase | None:
    """Return the response that refuses the request, or None if it may go ahead."""
    path = request.path_info
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    bearer = bearer.strip() if scheme.lower() == "bearer" else ""
    # LeakIX clients always send an api-key. An unknown one is ignored if /json needs no token.
    secret = bearer or (request.headers.get("api-key", "").strip() if path == "/json" else "")
    token = find_token(secret) if secret else None
    if token:
        request.user = token.user
        # Another site cannot make a browser send this header.
        request._dont_enforce_csrf_checks = True  # type: ignore[attr-defined]
    request.META["REMOTE_USER"] = request.user.get_username()

    if exceeded := check_rate(request):
        message = f"This passes the limit of {exceeded.limit}. Wait {exceeded.wait_seconds} s."
        return error_response(request, 429, message, retry_seconds=exceeded.wait_seconds)
    if token:
        message = f"The token's scope ({token.scope}) does not cover this."
        return None if _scope_allows(token, request) else error_response(request, 403, message)
    is_allowed = request.user.is_authenticated or (path != _METRICS and allows_anonymous(request))
    if not bearer and (is_allowed or path in SIGN_IN_PATHS):
        return None
    if not (secret or wants_json(request)):
        return redirect_to_sign_in(request)
    cause = "The token is unknown or revoked." if secret else "This needs a token."
    response = error_response(request, 401, f"{cause} Make one at /account, and send it as Bearer.")
    response["WWW-Authenticate"] = "Bearer"
    return response


def _scope_allows(token: Token, request: HttpRequest) -> bool:
    path = request.path_info
    if token.scope == Token.Scope.METRICS:
        return path == _METRICS
    only_reads = request.method in ("GET", "HEAD", "OPTIONS") or path == "/api/v1/lookup"
    if token.scope == Token.Scope.READ:
        closed = (*_NEVER_BY_TOKEN, *_WITH_WEBHOOK_SECRETS, TOKENS_PATH)
        return only_reads and not (path.startswith(closed) or _OWNERS.fullmatch(path))
    return (only_reads or path.startswith("/api/")) and not path.startswith(_NEVER_BY_TOKEN)
