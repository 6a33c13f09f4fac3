"""Build error responses: JSON for the API, and a page for everything else."""

import logging
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from search.db.common import cause_of
from search.output import to_json

DATABASE_FAILED = "The database is not answering, or is full. The server's log has the cause."

_log = logging.getLogger(__name__)


def wants_json(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/") or request.path_info in ("/json", "/metrics")


def error_response(
    request: HttpRequest,
    status: int,
    message: str,
    *,
    position: int | None = None,
    retry_seconds: int | None = None,
) -> HttpResponse:
    headers = {"Retry-After": str(retry_seconds)} if retry_seconds else {}
    if wants_json(request):
        is_leakix = request.path_info == "/json"
        rest: dict[str, Any] = (
            {"status": "error", "data": []} if is_leakix else {"position": position}
        )
        return HttpResponse(
            to_json({"error": message, **rest}), "application/json", status, headers=headers
        )
    # Rendering with the request loads the user, which fails while the database is down (503).
    page = render_to_string("problem.html", {"error": message}, None if status == 503 else request)
    return HttpResponse(page, status=status, headers=headers)


def log_database_failure(error: Exception) -> None:
    _log.error("The database failed: %s", cause_of(error))


def database_failed(request: HttpRequest, error: Exception) -> HttpResponse:
    log_database_failure(error)
    return error_response(request, 503, DATABASE_FAILED, retry_seconds=5)


def locked_out(request: HttpRequest, *attempt: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    message = f"Too many sign-ins have failed. Try again in {seconds // 60} minutes."
    return error_response(request, 429, message, retry_seconds=seconds)
