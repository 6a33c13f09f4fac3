"""Create the built-in groups, and give them the permissions that a new release adds."""

from collections.abc import Iterator
from typing import Any

from django.contrib.auth.models import Group, Permission, User
from django.db.models import Q, QuerySet

from search.models.accounts import BuiltInGroup

CURATOR = "curator"

_ANALYST = ["add_note", "add_acceptance", "add_check"]
_CURATED = (
    *("host", "file", "observation", "package", "packagefile", "target", "upload"),
    *("rule", "hashlist", "note", "suppression", "owner"),
)
_VERBS = ("view", "add", "change", "delete")
PERMISSIONS = {
    "viewer": [],
    "analyst": _ANALYST,
    CURATOR: [
        *_ANALYST,
        *("view_auditlogentry", "view_deadline", "change_deadline", "view_estate", "change_estate"),
        *(f"{verb}_{name}" for name in _CURATED for verb in _VERBS),
    ],
}


def install_groups() -> Iterator[str]:
    """Create each group once, and grant each permission once. Yield a line about each change.

    So a group that an administrator has deleted stays deleted, and a permission that they took
    away stays away. A renamed group still gets new permissions. An administrator's own group gets
    none, even if it has the name of a built-in one.
    """
    for name in PERMISSIONS:
        built_in, is_new = BuiltInGroup.objects.get_or_create(name=name)
        if is_new and not Group.objects.filter(name=name).exists():
            built_in.group = Group.objects.create(name=name)
            built_in.save()
        if permissions := list(new_permissions(name)):
            built_in.granted.add(*permissions)
            if built_in.group:
                built_in.group.permissions.add(*permissions)
                yield f"Added permissions to the group {built_in.group}: {len(permissions)}."
            else:
                yield f"The built-in group {name} does not exist here, so it got no permissions."


def new_permissions(name: str) -> QuerySet[Permission]:
    """Return the permissions that this built-in group has never been granted."""
    return Permission.objects.filter(
        content_type__app_label="search", codename__in=PERMISSIONS[name]
    ).exclude(builtingroup__name=name)


def follow_curators(
    instance: User | Group, action: str, pk_set: set[int] | None, **signal: Any
) -> None:
    """Make users staff while they are curators, since only staff can open the admin."""
    if action not in ("post_add", "pre_remove", "pre_clear"):
        return
    changed = User.groups.through.objects.filter(**{instance._meta.model_name or "": instance})
    if pk_set is not None:
        changed = changed.filter(
            **{"group__in" if isinstance(instance, User) else "user__in": pk_set}
        )
    is_curator = Q(group__name=CURATOR) | Q(group__builtingroup__name=CURATOR)
    users = User.objects.filter(pk__in=changed.filter(is_curator).values("user"))
    if action == "post_add":
        users.update(is_staff=True)
        return
    # A superuser, and anyone with other work in the admin, stays staff.
    in_admin = Permission.objects.exclude(codename__in=_ANALYST)
    others = User.groups.through.objects.exclude(pk__in=changed).filter(
        group__permissions__in=in_admin
    )
    users = users.exclude(is_superuser=True).exclude(user_permissions__in=in_admin)
    users.exclude(pk__in=others.values("user")).update(is_staff=False)
