"""Saving and deleting a rule, from the admin or the API."""

import re
from typing import Any

from django import forms
from django.db.models import Max
from django.http import QueryDict

from search.findings import reconciler
from search.models import Observation, Rule, SavedSearch
from search.query.conditions import EVERYTHING
from search.query.errors import QueryError
from search.query.rules import read_rule
from search.values.text import counted
from search.web.forms import LowerCaseNameForm

RULE_FIELDS = [
    *("title", "name", "severity", "query", "reason", "fix"),
    *("is_about_credentials", "is_enabled"),
]
_MOST_FILES_WITHOUT_WORKER = 200_000


class RuleForm(LowerCaseNameForm):
    class Meta:
        model = Rule
        fields = RULE_FIELDS

    def clean_query(self) -> str:
        text: str = self.cleaned_data["query"]
        try:
            if text and read_rule(text) == EVERYTHING:
                raise forms.ValidationError("This would report every file.")
        except QueryError as error:
            raise forms.ValidationError(str(error)) from None
        return text

    def save(self, commit: bool = True) -> Any:
        rule, old_name = self.instance, self.initial.get("name")
        if rule.pk and old_name != rule.name:
            rule.former_names = sorted({*rule.former_names, old_name} - {rule.name})
        return super().save(commit)

    def warning(self) -> str:
        """Say what the saved edit means for saved searches."""
        rule: Rule = self.instance
        if self.initial.get("is_enabled") and not rule.is_enabled:
            return warning_about_searches(rule)
        if self.initial.get("name") not in (None, rule.name):
            return (
                f"Searches for exposure:{self.initial['name']} go on working, and find this rule. "
                f"Saved searches that name it: {count_searches_naming(rule):,}."
            )
        return ""


def count_searches_naming(rule: Rule) -> int:
    names = "|".join(map(re.escape, [rule.name, *rule.former_names]))
    term = re.compile(rf"exposure:.*(?<![\w-])({names})(?![\w-])", re.IGNORECASE)
    parameters = SavedSearch.objects.values_list("parameters", flat=True)
    return sum(any(term.search(" ".join(v)) for _, v in QueryDict(p).lists()) for p in parameters)


def warning_about_searches(rule: Rule) -> str:
    """Say how many saved searches fail once a rule is disabled or deleted."""
    count = count_searches_naming(rule)
    searches = counted(count, "saved search", "saved searches")
    return f"Without the rule {rule.name}, {searches} will fail, and send no alerts." * bool(count)


def apply_soon() -> None:
    """Bring the findings in line with the rules: now in a small index, or else by a worker."""
    if (Observation.objects.aggregate(last=Max("id"))["last"] or 0) <= _MOST_FILES_WITHOUT_WORKER:
        reconciler.apply_edits()
