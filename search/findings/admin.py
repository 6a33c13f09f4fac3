"""The admin pages for exposure rules and deadlines."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import IntegerField
from django.forms import NumberInput
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from search.findings import reconciler
from search.findings.builtin_rules import is_unchanged
from search.findings.rule_edits import RULE_FIELDS, RuleForm, apply_soon, warning_about_searches
from search.models import BuiltInRule, Deadline, Rule
from search.web.admin.audited import AuditedAdmin
from search.web.navigation import search_url


@admin.register(Rule)
class RuleAdmin(AuditedAdmin[Rule]):
    kept_on_deletion = ("name", "severity", "query", "reason", "fix")
    form = RuleForm
    list_display = ["title", "severity", "is_enabled", "origin", "findings"]
    list_filter = ["severity", "is_enabled"]
    prepopulated_fields = {"name": ["title"]}
    fields = [*RULE_FIELDS, "built_in"]
    readonly_fields = ["built_in"]

    def origin(self, rule: Rule) -> str:
        if built_in := BuiltInRule.objects.filter(name=rule.name).first():
            return "built in" if is_unchanged(rule, built_in) else "differs from the built-in rule"
        return "your own"

    @admin.display(description="Built-in version")
    def built_in(self, rule: Rule) -> str:
        """Show where the built-in rule of this name differs, since upgrades skip a changed rule."""
        built_in = BuiltInRule.objects.filter(name=rule.name).first()
        if not built_in:
            return "None has this name."
        differences = [
            (field.verbose_name, dict(field.flatchoices).get(value, value))
            for field in Rule._meta.fields
            if (value := built_in.definition.get(field.name))
            not in (None, getattr(rule, field.name))
        ]
        return format_html_join("", "<p><b>{}</b>: {}</p>", differences) or "The same as this."

    def findings(self, rule: Rule) -> str:
        term = f"exposure:{rule.name}"
        return (
            format_html('<a href="{}">{}</a>', search_url(term), term) if rule.is_enabled else term
        )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        warnings = filter(None, map(warning_about_searches, objs))
        closed = "Its open findings are closed, and keep their history."
        return [*map(str, objs), closed, *warnings], {}, set(), []

    def save_model(self, request: HttpRequest, obj: Rule, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if warning := form.warning():
            self.message_user(request, warning, messages.WARNING)
        apply_soon()

    def delete_model(self, request: HttpRequest, obj: Rule) -> None:
        super().delete_model(request, obj)
        apply_soon()

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        super().delete_queryset(request, queryset)
        apply_soon()


@admin.register(Deadline)
class DeadlineAdmin(AuditedAdmin[Deadline]):
    list_display = ["severity", "days"]
    fields = ["severity", "days"]
    list_editable = ["days"]
    readonly_fields = ["severity"]
    formfield_overrides = {IntegerField: {"widget": NumberInput({"aria-label": "Days"})}}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Deadline | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Deadline, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        reconciler.apply_deadlines()
