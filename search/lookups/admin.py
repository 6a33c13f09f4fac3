"""The admin page for hash lists."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from search.lookups.lists import confirm_malicious, lists_with_sizes
from search.models import HashList
from search.web.admin.audited import AuditedAdmin
from search.web.forms import LowerCaseNameForm


@admin.register(HashList)
class HashListAdmin(AuditedAdmin[HashList]):
    """Lists are made on the lookup page."""

    form = LowerCaseNameForm
    kept_on_deletion = ("description", "is_malicious", "size")
    fields = ["name", "description", "is_malicious"]
    list_display = ["name", "description", "is_malicious", "size"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[HashList]:
        return lists_with_sizes()

    @admin.display(description="Hashes")
    def size(self, hash_list: Any) -> str:
        return f"{hash_list.size:,}"

    def save_model(self, request: HttpRequest, obj: HashList, form: Any, change: bool) -> None:
        if obj.is_malicious and "is_malicious" in form.changed_data:
            confirm_malicious(request, obj)
        super().save_model(request, obj, form, change)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list each hash, and ask for the right to delete it."""
        return [f"{found}, with its hashes" for found in objs], {}, set(), []
