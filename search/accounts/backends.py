"""The authentication backend for a site that has turned passwords off."""

from typing import Any

from django.contrib.auth.backends import ModelBackend


class NoPasswords(ModelBackend):
    """Gives users their permissions as usual, and accepts no password."""

    def authenticate(self, *arguments: Any, **credentials: Any) -> None:
        return None
