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


def make_curators_staff(
    instance: User | Group, action: str, pk_set: set[int], **signal: Any
) -> None:
    """Mark users as staff when they join the curators, since only staff can open the admin."""
    if action == "post_add":
        ids = {instance.pk} if isinstance(instance, User) else pk_set
        is_curator = Q(groups__name=CURATOR) | Q(groups__builtingroup__name=CURATOR)
        User.objects.filter(is_curator, pk__in=ids).update(is_staff=True)
