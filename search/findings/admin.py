"""The admin page for exposure rules."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html

from search.models import Rule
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
                raise forms.ValidationError("This would raise every file.")
        except QueryError as error:
            raise forms.ValidationError(str(error)) from None
        return text


@admin.register(Rule)
class RuleAdmin(AuditedAdmin[Rule]):
    kept_on_deletion = ("name", "severity", "query", "reason", "fix")
    form = RuleForm
    list_display = ["title", "severity", "is_enabled", "findings"]
    list_filter = ["severity", "is_enabled"]
    prepopulated_fields = {"name": ["title"]}
    fields = ["title", "name", "severity", "query", "reason", "fix", "is_enabled"]

    def findings(self, rule: Rule) -> str:
        term = f"exposure:{rule.name}"
        return (
            format_html('<a href="{}">{}</a>', search_url(term), term) if rule.is_enabled else term
        )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [str(rule) for rule in objs], {}, set(), []
