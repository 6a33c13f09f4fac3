"""Putting what is done in the admin into the audit log, with the values before and after."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from search.store.audit import Changes, record
from search.web.admin.fields import ParsedField
from search.web.merging import in_words, merging

M = TypeVar("M", bound=Model)


class MergingAdmin(admin.ModelAdmin[M]):
    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **more: Any
    ) -> Any:
        return merging(super().get_form(request, obj, change=change, **more))


class AuditedAdmin(MergingAdmin[M]):
    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        """Django calls this after each save, and it alone is given the form."""
        subject = form.instance if hasattr(form, "instance") else form.user
        if changes := _changes(form, add):
            record(request.user, "added" if add else "changed", subject, changes)
        return super().construct_change_message(request, form, formsets, add)

    def log_deletions(self, request: HttpRequest, queryset: Iterable[M]) -> Any:
        for row in queryset:
            lost = {name: (getattr(row, name), None) for name in self.kept_on_deletion}
            record(request.user, "deleted", row, lost)
        return super().log_deletions(request, queryset)  # type: ignore[arg-type]

    kept_on_deletion: tuple[str, ...] = ()
    """The fields that the log keeps of a deleted row."""


def _changes(form: forms.BaseForm, is_new: bool) -> Changes:
    changes: dict[str, tuple[object, object]] = {}
    for name in form.changed_data:
        field = form.fields.get(name)
        if field is None or isinstance(field.widget, forms.PasswordInput):
            changes["Password"] = (None, "(not recorded)")
        else:
            new = form[name].data if isinstance(field, ParsedField) else form.cleaned_data.get(name)
            old = None if is_new else form[name].initial
            changes[str(form[name].label)] = (in_words(field, old), in_words(field, new))
    return changes
