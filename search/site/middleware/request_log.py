"""Log each request, and count it in the metrics."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from search.accounts.clients import client_address
from search.ops.metrics import count_request

_log = logging.getLogger("search.requests")


class RequestLogMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        began = time.monotonic()
        response = self._get_response(request)
        seconds, match = time.monotonic() - began, request.resolver_match
        route = ("admin" if match.namespace else f"/{match.route}") if match else "none"
        count_request(route, response.status_code, seconds)
        # What analysts search for is left out: a log has more readers than the index.
        fields = {
            "method": request.method,
            "path": request.path,
            "status": response.status_code,
            "seconds": round(seconds, 4),
            "user": request.META.get("REMOTE_USER") or None,
            "address": client_address(request),
        }
        _log.info("request", extra={"fields": fields})
        return response
