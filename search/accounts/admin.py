"""Admin pages for users, groups, tokens, lock-outs and the audit log."""

import json
from collections.abc import Iterable
from typing import Any

from axes.models import AccessAttempt
from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.models import Group, User
from django.db.models import ManyToManyField
from django.forms import CheckboxSelectMultiple
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from search.models import AuditLogEntry, Token
from search.values.text import printable
from search.web.admin.audited import AuditedAdmin
from search.web.admin.large_tables import CappedPaginator
from search.web.confirming import confirm

admin.site.unregister([Group, User])
apps.get_app_config("auth").verbose_name = "Accounts"
apps.get_app_config("axes").verbose_name = "Lock-outs"

_SUPERUSERS = User.objects.filter(is_superuser=True, is_active=True, is_staff=True)
_NO_SUPERUSER = (
    "Nobody will be able to manage accounts, until filesearch createsuperuser is run on the server."
)


# Django's pair of lists needs JavaScript, and a screen reader cannot follow it.
_CHECKBOXES: Any = {ManyToManyField: {"widget": CheckboxSelectMultiple({"class": "checkboxes"})}}


@admin.register(User)
class UserAdmin(AuditedAdmin[User], auth.UserAdmin):  # type: ignore[type-arg]
    filter_horizontal = ()
    formfield_overrides = _CHECKBOXES
    readonly_fields = ["last_login", "date_joined"]
    list_display = ["username", "email", "roles", "is_superuser", "is_active", "last_login"]
    kept_on_deletion = ("email", "is_superuser")
    add_fieldsets = (*auth.UserAdmin.add_fieldsets, ("Role", {"fields": ["groups"]}))

    def roles(self, user: User) -> str:
        return ", ".join(group.name for group in user.groups.all())

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the users. Django would also list every match of every saved search."""
        lines = [f"{user}, with their tokens and saved searches" for user in objs]
        is_last = any(user.is_superuser for user in objs) and not _other_superusers(objs)
        return [*lines, *[_NO_SUPERUSER] * is_last], {}, set(), []

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        is_demoted = change and not (obj.is_superuser and obj.is_active and obj.is_staff)
        if is_demoted and list(_SUPERUSERS.all()) == [obj]:
            confirm(request, "Demote the last superuser?", _NO_SUPERUSER)
        super().save_model(request, obj, form, change)


def _other_superusers(users: Iterable[User]) -> bool:
    return _SUPERUSERS.exclude(pk__in=[user.pk for user in users]).exists()


@admin.register(Group)
class GroupAdmin(AuditedAdmin[Group], auth.GroupAdmin):
    filter_horizontal = ()
    formfield_overrides = _CHECKBOXES


class _NoEditAdmin(AuditedAdmin[Any]):
    """An admin page whose rows cannot be added or edited."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Token)
class TokenAdmin(_NoEditAdmin):
    """Lists API tokens. Deleting one revokes it. Users create theirs on their account page."""

    list_display = fields = ("__str__", "scope", "created", "last_used")
    list_select_related = ["user"]


@admin.register(AccessAttempt)
class LockOutAdmin(_NoEditAdmin):
    """Lists failed sign-ins. Deleting a row ends its lock-out at once."""

    list_display = fields = ("name", "ip_address", "failures_since_start", "attempt_time")
    kept_on_deletion = ("username", "ip_address")

    def name(self, attempt: AccessAttempt) -> str:
        return printable(attempt.username or "")


@admin.register(AuditLogEntry)
class AuditLogAdmin(_NoEditAdmin):
    list_display = fields = ("time", "who", "action", "subject_html", "changes_html")
    list_filter = ["action"]
    search_fields = ["who", "subject", "changes"]
    search_help_text = "A person, a subject, or a value from before or after a change."
    ordering = ["-id"]
    paginator = CappedPaginator
    show_full_result_count = False

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        found, _ = super().get_search_results(request, queryset, search_term)
        # SQLite holds the changes as JSON text, in which other scripts than Latin are escaped.
        return found | queryset.filter(changes__icontains=json.dumps(search_term)[1:-1]), False

    @admin.display(description="When (UTC)")
    def time(self, entry: AuditLogEntry) -> str:
        return f"{entry.when:%Y-%m-%d %H:%M:%S}"

    @admin.display(description="What")
    def subject_html(self, entry: AuditLogEntry) -> str:
        return format_html("<bdi>{}</bdi>", printable(entry.subject))

    @admin.display(description="Changes")
    def changes_html(self, entry: AuditLogEntry) -> str:
        rows = ([printable(text) or "–" for text in change] for change in entry.changes)
        return format_html_join("", "<div><b>{}</b>: <bdi>{}</bdi> → <bdi>{}</bdi></div>", rows)

    def has_delete_permission(self, request: HttpRequest, obj: AuditLogEntry | None = None) -> bool:
        return False
