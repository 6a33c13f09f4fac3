"""How often one client may ask."""

import ipaddress
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest

from search.accounts.origin import client_address
from search.db.counters import count_against_limit

SIGN_IN_PATHS = ("/login", "/admin/login/")

_SIGN_INS_PER_MINUTE = 30
_HEAVY_SHARE = 20


class Exceeded(NamedTuple):
    limit: str
    wait_seconds: int


def check_rate(request: HttpRequest) -> Exceeded | None:
    what, most = _allowance(request)
    wait_seconds = count_against_limit(f"{what} of {_client(request)}", most)
    return Exceeded(f"{most:,} {what} a minute", wait_seconds) if wait_seconds else None


def _allowance(request: HttpRequest) -> tuple[str, int]:
    path, is_post = request.path_info, request.method == "POST"
    if is_post and path in (*SIGN_IN_PATHS, "/account/password", "/admin/password_change/"):
        return "sign-ins", _SIGN_INS_PER_MINUTE
    if path.endswith("/export") or (is_post and path.endswith("/check")):
        return "exports and checks", max(1, settings.REQUESTS_PER_MINUTE // _HEAVY_SHARE)
    return "requests", settings.REQUESTS_PER_MINUTE


def _client(request: HttpRequest) -> str:
    if request.user.is_authenticated:
        return f"user {request.user.pk}"
    address = client_address(request) or ""
    # One subscriber has a whole /64.
    return str(ipaddress.ip_network(f"{address}/64", strict=False)) if ":" in address else address
