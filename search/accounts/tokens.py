"""Making API tokens, and recognising them."""

import hashlib
import logging
import secrets
from typing import Any

from django.db import OperationalError
from django.utils.timezone import localdate

from search.models import Token
from search.store.audit import record

_log = logging.getLogger(__name__)


def _digest(secret: str) -> bytes:
    # A token is too long to guess, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def make_token(user: Any, name: str, scope: str) -> str:
    """Return the token itself, which cannot be had again."""
    secret = f"fse_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(user=user, name=name, scope=scope, digest=_digest(secret))
    record(user, "added", token, {"scope": (None, scope)})
    return secret


def revoke_token(token: Token, who: Any) -> None:
    record(who, "deleted", token)
    token.delete()


def find_token(secret: str) -> Token | None:
    usable = Token.objects.filter(user__is_active=True).select_related("user")
    token = usable.filter(digest=_digest(secret)).first()
    # By the day, so that searching does not mean writing.
    if token and token.last_used != localdate():
        try:
            Token.objects.filter(pk=token.pk).update(last_used=localdate())
        except OperationalError as error:
            _log.error("A token's use was not recorded: %s", error)
    return token
