"""The errors that any API route can give: their place in the OpenAPI schema, and a 404 in JSON."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.defaults import page_not_found

from search.web.errors import error_response, wants_json

_MEANINGS = {
    "400": "The request is not valid.",
    "401": "A token is needed, or the one given is unknown.",
    "403": "The user or the token may not do this.",
    "404": "There is no such thing.",
    "415": "The body's media type is not supported.",
    "429": "A rate limit was passed. Wait for Retry-After seconds.",
    "503": "The site cannot answer now. Wait for Retry-After seconds.",
}
_TEXT = {"type": "string"}
_ERROR = {
    "anyOf": [
        {"$ref": "#/components/schemas/Problem"},
        {"type": "object", "properties": {"detail": _TEXT}, "required": ["detail"]},
        {
            "type": "object",
            "description": "The messages for each filter that is not valid.",
            "additionalProperties": {"type": "array", "items": _TEXT},
            "minProperties": 1,
        },
    ]
}


def add_to_schema(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    """Add the error responses to every operation. drf-spectacular calls this hook."""
    result["components"]["schemas"]["Error"] = _ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, meaning in _MEANINGS.items():
                operation["responses"].setdefault(
                    status, {"description": meaning, "content": content}
                )
    return result


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if wants_json(request):
        return error_response(request, 404, "There is no such route. See /api/v1/schema.")
    return page_not_found(request, exception)
