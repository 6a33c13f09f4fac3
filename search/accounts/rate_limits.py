"""Limit how many requests each user or address may make in a minute."""

import ipaddress
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest

from search.accounts.clients import client_address
from search.db.counters import count_against_limit

_SINGLE_SIGN_ON = ("/login/sso", "/login/sso/callback")
SIGN_IN_PATHS = ("/login", "/admin/login/", *_SINGLE_SIGN_ON)
TOKENS_PATH = "/api/v1/tokens"

_TAKE_A_PASSWORD = (*SIGN_IN_PATHS, "/account/password", "/admin/password_change/", TOKENS_PATH)
_SIGN_INS_PER_MINUTE = 30
_HEAVY_REQUEST_COST = 20


class LimitExceeded(NamedTuple):
    limit: str
    wait_seconds: int


def check_rate(request: HttpRequest) -> LimitExceeded | None:
    """Count this request. Return the limit that it exceeds, or None if it may go ahead."""
    kind, limit = _limit_for(request)
    wait_seconds = count_against_limit(f"{kind} of {_client_key(request)}", limit)
    return LimitExceeded(f"{limit:,} {kind} a minute", wait_seconds) if wait_seconds else None


def _limit_for(request: HttpRequest) -> tuple[str, int]:
    path, is_post = request.path_info, request.method == "POST"
    if path in _SINGLE_SIGN_ON:
        # A whole office may share one address, and each request here makes one to the provider.
        return "single sign-on requests", 10 * _SIGN_INS_PER_MINUTE
    if is_post and path in _TAKE_A_PASSWORD:
        return "sign-ins", _SIGN_INS_PER_MINUTE
    if path.endswith("/export") or (is_post and path.endswith(("/check", "/test"))):
        return "exports and checks", max(1, settings.REQUESTS_PER_MINUTE // _HEAVY_REQUEST_COST)
    return "requests", settings.REQUESTS_PER_MINUTE


def _client_key(request: HttpRequest) -> str:
    if request.user.is_authenticated:
        return f"user {request.user.pk}"
    address = client_address(request) or ""
    # An IPv6 customer usually has a whole /64, so it counts as one client.
    return str(ipaddress.ip_network(f"{address}/64", strict=False)) if ":" in address else address
