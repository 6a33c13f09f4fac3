"""The admin page for exposure rules."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from search.findings.builtin_rules import is_unchanged
from search.models import BuiltInRule, Rule
from search.query.conditions import EVERYTHING
from search.query.errors import QueryError
from search.query.rules import read_rule
from search.web.admin.audited import AuditedAdmin
from search.web.forms import LowerCaseNameForm
from search.web.navigation import search_url


class RuleForm(LowerCaseNameForm):
    def clean_query(self) -> str:
        text: str = self.cleaned_data["query"]
        try:
            if read_rule(text) == EVERYTHING:
                raise forms.ValidationError("This would report every file.")
        except QueryError as error:
            raise forms.ValidationError(str(error)) from None
        return text


@admin.register(Rule)
class RuleAdmin(AuditedAdmin[Rule]):
    kept_on_deletion = ("name", "severity", "query", "reason", "fix")
    form = RuleForm
    list_display = ["title", "severity", "is_enabled", "origin", "findings"]
    list_filter = ["severity", "is_enabled"]
    prepopulated_fields = {"name": ["title"]}
    fields = ["title", "name", "severity", "query", "reason", "fix", "is_enabled", "built_in"]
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
        return [str(rule) for rule in objs], {}, set(), []
