"""Exposure rules, hash lists and notes."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from search.admin.audited import AuditedAdmin
from search.analysis.lists import lists_with_sizes
from search.models import HashList, Note, Rule
from search.query.conditions import EVERYTHING
from search.query.errors import QueryError
from search.query.rules import read_rule
from search.templatetags.search_links import search_url
from search.values.text import printable


class _Named(forms.ModelForm[Any]):
    def clean_name(self) -> str:
        return str(self.cleaned_data["name"]).lower()


class RuleForm(_Named):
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


@admin.register(HashList)
class HashListAdmin(AuditedAdmin[HashList]):
    """Lists are made on the lookup page."""

    form = _Named
    kept_on_deletion = ("description", "is_malicious", "size")
    fields = ["name", "description", "is_malicious"]
    list_display = ["name", "description", "is_malicious", "size"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[HashList]:
        return lists_with_sizes()

    @admin.display(description="Hashes")
    def size(self, hash_list: Any) -> str:
        return f"{hash_list.size:,}"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list each hash, and ask for the right to delete it."""
        return [f"{found}, with its hashes" for found in objs], {}, set(), []


@admin.register(Note)
class NoteAdmin(AuditedAdmin[Note]):
    kept_on_deletion = ("subject", "tag", "text", "author")
    list_display = fields = readonly_fields = ("subject", "tag", "remark", "author")
    list_select_related = ["author"]
    search_fields = ["host_name", "tag", "text"]

    def remark(self, note: Note) -> str:
        return printable(note.text)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
