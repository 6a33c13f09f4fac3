"""API views for exposure rules, and for the days that there are to fix a finding."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from search.findings import reconciler
from search.findings.rule_edits import RuleForm, apply_soon, warning_about_searches
from search.findings.rule_serializers import (
    DeadlinesSerializer,
    RuleSerializer,
    RuleSettingsSerializer,
    SavedRuleSerializer,
    WarningsSerializer,
)
from search.models import Deadline, Rule
from search.models.rules import Severity
from search.store.audit import record
from search.store.outbox import write_transaction
from search.values.text import storable
from search.web.api.authentication import WritableView, may_see_in_admin, require_permission
from search.web.api.openapi import operation
from search.web.api.requests import body_of
from search.web.edits import BadFields, Result, audit_edit, result_of, unknown_fields, valid_edit

_DeadlineForm = forms.modelform_factory(Deadline, fields=["days"])


def _visible_rules(request: Request) -> list[Rule]:
    """Every reader sees the enabled rules, as on the Exposures page."""
    sees_all = may_see_in_admin(request, "rule")
    return [rule for rule in Rule.objects.all() if rule.is_enabled or sees_all]


def _find(rules: list[Rule], name: str) -> Rule:
    """A former name still finds a rule, so a rename can be repeated."""
    named = [rule for rule in rules if rule.name == name.lower()]
    for rule in named or (rule for rule in rules if name.lower() in rule.former_names):
        return rule
    raise Http404("There is no rule of this name.")


def _save(request: Request, rule: Rule, given: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: value for name, value in given.items() if name != "former_names"}
    if "severity" in values:
        if values["severity"] not in Severity.labels:
            raise BadFields([f"severity: Give one of: {', '.join(map(str, Severity.labels))}."])
        values["severity"] = Severity[values["severity"].upper()].value
    form = valid_edit(RuleForm, rule, values)
    if (result := result_of(form)) is not Result.UNCHANGED:
        audit_edit(form, request.user)
        form.save()
    warnings = [form.warning()] if result is Result.UPDATED else []
    if given.get("former_names", rule.former_names) != rule.former_names:
        warnings.append("Read only, and so ignored: former_names.")
    return {**RuleSerializer(rule).data, "result": result, "warnings": [*filter(None, warnings)]}


class Rules(WritableView):
    @operation("rules", "list_rules", {200: RuleSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """The exposure rules. Only those who may see rules in the admin get the disabled ones."""
        return Response(RuleSerializer(_visible_rules(request), many=True).data)

    @operation(
        "rules", "save_rule", dict.fromkeys([200, 201], SavedRuleSerializer), RuleSettingsSerializer
    )
    def post(self, request: Request) -> Response:
        """Add a rule, or update the one that has this name."""
        given = body_of(request)
        name = storable(str(given.get("name") or "")).strip().lower()
        with write_transaction():
            rule = Rule.objects.filter(name=name).first() or Rule()
            require_permission(request, "change_rule" if rule.pk else "add_rule")
            saved = _save(request, rule, given | ({"name": name} if rule.pk else {}))
        apply_soon()
        return Response(saved, 201 if saved["result"] is Result.ADDED else 200)


class OneRule(WritableView):
    @operation("rules", "get_rule", {200: RuleSerializer})
    def get(self, request: Request, rule_name: str) -> Response:
        """One rule, by its name or a former one."""
        return Response(RuleSerializer(_find(_visible_rules(request), rule_name)).data)

    @operation("rules", "update_rule", {200: SavedRuleSerializer}, RuleSettingsSerializer)
    def patch(self, request: Request, rule_name: str) -> Response:
        """Change the fields that are given. A new `name` renames the rule."""
        require_permission(request, "change_rule")
        given = body_of(request)
        with write_transaction():
            saved = _save(request, _find(list(Rule.objects.all()), rule_name), given)
        apply_soon()
        return Response(saved)

    @operation("rules", "delete_rule", {200: WarningsSerializer})
    def delete(self, request: Request, rule_name: str) -> Response:
        """Delete a rule. Its open findings are closed, and keep their history."""
        require_permission(request, "delete_rule")
        with write_transaction():
            rule = get_object_or_404(Rule, name=rule_name.lower())
            warning = warning_about_searches(rule)
            lost = {name: (value, None) for name, value in RuleSerializer(rule).data.items()}
            record(request.user, "deleted", rule, lost)
            rule.delete()
        apply_soon()
        return Response({"warnings": [warning] if warning else []})


def _deadlines() -> dict[str, Deadline]:
    return {row.get_severity_display(): row for row in Deadline.objects.all()}


class Deadlines(WritableView):
    @operation("rules", "get_deadlines", {200: DeadlinesSerializer})
    def get(self, request: Request) -> Response:
        """How many days there are to fix a finding of each severity."""
        return Response({severity: row.days for severity, row in _deadlines().items()})

    @operation("rules", "update_deadlines", {200: DeadlinesSerializer}, DeadlinesSerializer)
    def patch(self, request: Request) -> Response:
        """Change the days for some severities. Findings that are still to do get new due dates."""
        require_permission(request, "change_deadline")
        given = body_of(request)
        with write_transaction():
            deadlines = _deadlines()
            if problems := unknown_fields(given, deadlines):
                raise BadFields(problems)
            for severity, days in given.items():
                try:
                    form = valid_edit(_DeadlineForm, deadlines[severity], {"days": days})
                except BadFields as error:
                    raise BadFields([str(error).replace("days", severity, 1)]) from None
                if result_of(form) is Result.UPDATED:
                    audit_edit(form, request.user)
                    form.save()
            reconciler.apply_deadlines()
        return self.get(request)
