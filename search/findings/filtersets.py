"""The filters and orders of the list of findings, which its page, API and command share."""

from collections.abc import Mapping
from typing import Any

import django_filters
from django import forms
from django.db.models import F, Q, QuerySet

from search.backends.database import filter_matching
from search.findings.services import visible_findings
from search.models import Finding, Host, Rule, Target
from search.models.findings import TO_DO, State
from search.models.rules import Severity
from search.monitoring.ownership import NO_OWNER, find_owner
from search.query.budget import time_budget
from search.query.errors import QueryError
from search.query.reader import read_query
from search.values import InvalidValue
from search.values.hosts import canonical_host
from search.values.text import quoted
from search.values.times import now
from search.web.forms import first_error

Findings = QuerySet[Finding]

STATES: dict[str, tuple[str, ...]] = {
    "to-do": TO_DO,
    **{state: (state,) for state in State.values},
    "any": tuple(State.values),
}
_ORDERS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "severity": ("Most severe", ("-severity", "due", "id")),
    "due": ("Due first", ("due", "id")),
    "-opened": ("Newest", ("-opened", "-id")),
    "opened": ("Oldest", ("opened", "id")),
    "-changed": ("Last changed", ("-state_changed", "-id")),
    "owner": ("Owner", (F("owner__key").asc(nulls_last=True), "-severity", "id")),
    "host": ("Host", ("host__name", "-severity", "id")),
}
_BOOLEANS = {"": None, "on": True, "1": True, "true": True, "0": False, "false": False}
_SEVERITIES = [(str(level.label), str(level.label)) for level in reversed(Severity)]


class FindingFilters(django_filters.FilterSet):  # type: ignore[misc]
    """A name that nothing has is an error, since a slip must not read as "no findings"."""

    q = django_filters.CharFilter(
        method="by_query", strip=False, label="Files", help_text="Any search query."
    )
    state = django_filters.ChoiceFilter(
        method="by_state",
        choices=[(name, name) for name in STATES],
        widget=forms.HiddenInput,
        help_text="to-do is open or removed.",
    )
    severity = django_filters.ChoiceFilter(
        method="by_severity", choices=_SEVERITIES, empty_label="Any", label="Severity"
    )
    min_severity = django_filters.ChoiceFilter(
        method="by_severity", choices=_SEVERITIES, widget=forms.HiddenInput
    )
    rule = django_filters.CharFilter(method="by_rule", label="Rule", help_text="Its name.")
    owner = django_filters.CharFilter(
        method="by_owner", label="Owner", help_text=f"The whole name, or {NO_OWNER}."
    )
    host = django_filters.CharFilter(method="by_host", label="Host", help_text="Its whole name.")
    target = django_filters.ModelChoiceFilter(
        method="by_target", queryset=Target.objects.all(), widget=forms.HiddenInput
    )
    sort = django_filters.ChoiceFilter(
        method="in_order",
        choices=[(name, label) for name, (label, _) in _ORDERS.items()],
        empty_label=None,
        label="Order",
    )
    overdue = django_filters.BooleanFilter(method="by_overdue", label="Only overdue")

    def by_query(self, findings: Findings, name: str, text: str) -> Findings:
        # A finding's file may be gone, so the default of present files does not apply.
        with time_budget():
            return (
                filter_matching(findings, read_query(text).explicit) if text.strip() else findings
            )

    def by_state(self, findings: Findings, name: str, state: str) -> Findings:
        return findings if state == "any" else findings.filter(state__in=STATES[state])

    def by_severity(self, findings: Findings, name: str, word: str) -> Findings:
        level = Severity[word.upper()]
        return findings.filter(Q(severity=level) if name == "severity" else Q(severity__gte=level))

    def by_rule(self, findings: Findings, name: str, text: str) -> Findings:
        rules, wanted = list(Rule.objects.all()), text.lower()
        named = [rule for rule in rules if rule.name == wanted]
        if named := named or [rule for rule in rules if wanted in rule.former_names]:
            return findings.filter(rule__in=named)
        if not Finding.objects.filter(rule=None, rule_name=wanted).exists():
            advice = f"The rules are: {', '.join(rule.name for rule in rules) or 'none'}."
            raise QueryError(f"Unknown rule {quoted(text)}", advice=advice)
        return findings.filter(rule=None, rule_name=wanted)

    def by_owner(self, findings: Findings, name: str, text: str) -> Findings:
        return findings.filter(owner=None if text == NO_OWNER else find_owner(text))

    def by_host(self, findings: Findings, name: str, text: str) -> Findings:
        try:
            host_name = canonical_host(text)
        except InvalidValue as error:
            raise QueryError(f"Bad host: {error}".rstrip(".?")) from None
        return findings.filter(host__in=Host.objects.filter(name=host_name).values("id"))

    def by_target(self, findings: Findings, name: str, target: Target) -> Findings:
        return findings.filter(target__in=targets_within(target))

    def by_overdue(self, findings: Findings, name: str, is_wanted: bool) -> Findings:
        is_overdue = Q(state__in=TO_DO, due__lt=now())
        return findings.filter(is_overdue if is_wanted else ~is_overdue)

    def in_order(self, findings: Findings, name: str, order: str) -> Findings:
        return findings.order_by(*_ORDERS[order][1])


def targets_within(target: Target) -> list[int]:
    """Return the ids of a target and of those under it, which are closer to some of its files."""
    beside = Target.objects.filter(host_name=target.host_name, port=target.port)
    return [other.pk for other in beside if other.directory.startswith(target.directory)]


def find_findings(parameters: Mapping[str, Any], default_state: str = "open") -> Findings:
    """Return the visible findings that pass the filters, in order. Raises `QueryError`."""
    return filter_findings(visible_findings(), parameters, default_state)


def filter_findings(among: Findings, parameters: Mapping[str, Any], default_state: str) -> Findings:
    given = {name: parameters.get(name) for name in FindingFilters.base_filters}
    given["state"] = given["state"] or default_state
    given["sort"] = given["sort"] or "severity"
    overdue = str(given["overdue"] or "").lower()
    if overdue not in _BOOLEANS:
        raise QueryError("overdue: Give true or false")
    filters = FindingFilters(given | {"overdue": _BOOLEANS[overdue]}, among)
    if not filters.is_valid():
        raise QueryError(first_error(filters.form).removesuffix("."))
    findings: Findings = filters.qs
    return findings
