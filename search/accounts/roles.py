"""The groups that exist from the start."""

from typing import Any

from django.apps import AppConfig
from django.apps.registry import Apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission, User

CURATOR = "curator"

_ANALYST = ["add_note", "add_acceptance", "add_check"]
_CURATED = (
    *("host", "file", "observation", "package", "packagefile", "target", "upload"),
    *("rule", "hashlist", "note", "suppression"),
)
_VERBS = ("view", "add", "change", "delete")
_PERMISSIONS = {
    "viewer": [],
    "analyst": _ANALYST,
    CURATOR: [
        *_ANALYST,
        "view_auditlogentry",
        *(f"{verb}_{name}" for name in _CURATED for verb in _VERBS),
    ],
}


def make_groups(app_config: AppConfig, apps: Apps | None = None, **signal: Any) -> None:
    """After a migration. A group that exists is left as its administrator has it."""
    if apps and not {"auth", "search"} <= {config.label for config in apps.get_app_configs()}:
        return
    create_permissions(app_config, verbosity=0)
    for name, codenames in _PERMISSIONS.items():
        group, is_new = Group.objects.get_or_create(name=name)
        if is_new:
            ours = Permission.objects.filter(content_type__app_label=app_config.label)
            group.permissions.set(ours.filter(codename__in=codenames))


def admit_curators(instance: User | Group, action: str, pk_set: set[int], **signal: Any) -> None:
    """Django's admin is for staff only, so joining the curators makes a user one."""
    if action == "post_add":
        ids = {instance.pk} if isinstance(instance, User) else pk_set
        User.objects.filter(pk__in=ids, groups__name=CURATOR).update(is_staff=True)
