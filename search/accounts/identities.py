"""Keep the account of someone who signs in through the provider in step with their groups there."""

import re
from itertools import count

from django.conf import settings
from django.contrib.auth.models import Group, User

from search.accounts.provider import Person
from search.models import BuiltInGroup, Identity
from search.store.audit import record
from search.store.outbox import write_transaction
from search.values.text import normal, storable

_WHO = "single sign-on"
_MAX_NAME_LENGTH = 140


def account_for(person: Person) -> User | None:
    """Find or add the account, and set its roles. Return None if it may not sign in."""
    roles = [
        role
        for role, groups in settings.OIDC_GROUPS.items()
        if set(groups) & (person.groups or set())
    ]
    with write_transaction():
        known = {"issuer": person.issuer, "subject": storable(person.subject)}
        identity = Identity.objects.filter(**known).first()
        if identity is None and not roles:
            return None
        if identity is None:
            # Never an account that exists, whatever its name or email.
            user = User.objects.create_user(_free_name(person.name))
            identity = Identity.objects.create(user=user, **known)
            record(_WHO, "added", user, {name: (None, value) for name, value in known.items()})
        _set_roles(identity.user, roles)
        _set_active(identity, has_role=bool(roles))
        email = storable(person.email)[:254]
        User.objects.filter(pk=identity.user_id).update(email=email)
        return User.objects.filter(pk=identity.user_id, is_active=True).first()


def _free_name(wanted: str) -> str:
    name = re.sub(r"[^\w.@+-]", "_", normal(wanted))[:_MAX_NAME_LENGTH]
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if not User.objects.filter(username__iexact=each).exists())


def _set_roles(user: User, roles: list[str]) -> None:
    """Groups of an administrator's own are left as they are."""
    groups = {group.name: group for group in Group.objects.filter(name__in=settings.OIDC_GROUPS)}
    groups |= {each.name: each.group for each in BuiltInGroup.objects.all() if each.group}
    before = set(user.groups.all())
    after = before - set(groups.values()) | {groups[role] for role in roles if role in groups}
    if after != before:
        user.groups.set(after)
        old, new = (", ".join(sorted(map(str, each))) for each in (before, after))
        record(_WHO, "changed", user, {"Groups": (old, new)})


def _set_active(identity: Identity, *, has_role: bool) -> None:
    """An inactive account has no sessions, tokens or alerts. Undo only our own deactivation."""
    user = identity.user
    if identity.is_refused if has_role else user.is_active:
        Identity.objects.filter(pk=identity.pk).update(is_refused=not has_role)
        User.objects.filter(pk=user.pk).update(is_active=has_role)
        record(_WHO, "changed", user, {"Active": (user.is_active, has_role)})
