"""Authentication and permissions for API views.

By the time a view runs, `search.site.middleware.access` has already checked any token.
"""

from collections.abc import Callable
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, permissions
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.views import APIView


class TokenOrSession(authentication.SessionAuthentication):
    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class _TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name = TokenOrSession, "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "Made at /account."}


class WritableView(APIView):
    """A view that whoever may search can read, and that needs an account for anything else."""

    authentication_classes = [TokenOrSession]
    permission_classes = [permissions.IsAuthenticatedOrReadOnly]


def authenticated_api_view(*methods: str) -> Callable[[Any], Any]:
    def decorate(view: Any) -> Any:
        view = permission_classes([permissions.IsAuthenticated])(view)
        return api_view(methods)(authentication_classes([TokenOrSession])(view))

    return decorate


def may_see_in_admin(request: Request, model_name: str) -> bool:
    """Whether the admin would show this user the rows of a model."""
    names = (f"search.{verb}_{model_name}" for verb in ("view", "change"))
    return request.user.is_staff and any(map(request.user.has_perm, names))


def require_permission(request: Request, permission: str) -> None:
    if not request.user.has_perm(f"search.{permission}"):
        raise PermissionDenied
