"""Describe API views in the OpenAPI schema."""

from collections.abc import Callable
from typing import Any, TypeVar

from drf_spectacular.utils import extend_schema

from search.web.api import schema

V = TypeVar("V", bound=Callable[..., Any])
FILTER_PARAMETERS = [p for p in schema.SEARCH_PARAMETERS if p.name not in ("limit", "cursor")]
PAGING_PARAMETERS = [p for p in schema.SEARCH_PARAMETERS if p.name in ("limit", "cursor")]


def documented(name: str, response: Any, status: int = 200, **options: Any) -> Callable[[V], V]:
    """Decorate a view with its operation id, its response, and the standard error response."""
    responses = {status: response, 400: schema.ProblemSerializer}
    return extend_schema(operation_id=name, tags=["workbench"], responses=responses, **options)


def operation(
    tag: str, name: str, responses: dict[int, Any], request: Any = None
) -> Callable[[V], V]:
    """Decorate a view, or a method of one, with its operation id and each status's response."""
    return extend_schema(operation_id=name, tags=[tag], request=request, responses=responses)
