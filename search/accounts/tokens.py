"""Create, revoke and look up API tokens."""

import hashlib
import logging
import secrets
from typing import Any

from django.db import OperationalError, transaction
from django.utils.timezone import localdate

from search.models import Token
from search.store.audit import record

_log = logging.getLogger(__name__)


def _sha256(secret: str) -> bytes:
    # A token is too long to guess, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


@transaction.atomic
def make_token(
    user: Any, name: str, scope: str, *, who: object = None, replaces: bool = False
) -> str:
    """Create a token and return its secret. Only the secret's hash is stored.

    `who` made it, if not its user. `replaces` revokes the user's other tokens of that name.
    """
    for old in Token.objects.filter(user=user, name=name) if replaces else ():
        revoke_token(old, who or user)
    secret = f"fse_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(user=user, name=name, scope=scope, digest=_sha256(secret))
    record(who or user, "added", token, {"scope": (None, scope)})
    return secret


def token_with(secret: str) -> Token:
    return Token.objects.get(digest=_sha256(secret))


@transaction.atomic
def revoke_token(token: Token, who: Any) -> None:
    record(who, "deleted", token)
    token.delete()


def find_token(secret: str) -> Token | None:
    """Return the active user's token that has this secret, and record that it was used."""
    usable = Token.objects.filter(user__is_active=True).select_related("user")
    token = usable.filter(digest=_sha256(secret)).first()
    # Only the date is stored, so that most requests need no write.
    if token and token.last_used != localdate():
        try:
            Token.objects.filter(pk=token.pk).update(last_used=localdate())
        except OperationalError as error:
            _log.error("A token's use was not recorded: %s", error)
    return token
