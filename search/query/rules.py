"""Expand `exposure:` and `severity:` terms into the conditions of the rules that they name."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.timezone import localdate

from search.models import Finding, Rule
from search.models.findings import DECIDED, State
from search.query.conditions import (
    IS_PRESENT,
    IS_REFUSED,
    NOTHING,
    All,
    AnyOf,
    Attribute,
    Condition,
    DecidedFindings,
    Exposed,
    InSet,
    Not,
    RaisedFindings,
    Term,
    all_of,
    any_of,
)
from search.query.errors import QueryError
from search.query.reader import read_query
from search.values.text import quoted
from search.values.times import now

# A refused file still matches once it is gone, so that a report can show it as fixed.
_UNLESS_REFUSED = Not(All((IS_REFUSED, IS_PRESENT)))


class ActiveRule(NamedTuple):
    rule: Rule
    condition: Condition
    """The files that it reports: those that count under it, except refused and decided ones."""
    counted: Condition
    """Its query's matches, and the files that were raised under it by hand or by content."""


def decided_findings() -> QuerySet[Finding]:
    decided = Finding.objects.filter(state__in=DECIDED, is_closed_by_rule=False)
    return decided.exclude(accepted_until__lt=localdate())


def raised_findings() -> QuerySet[Finding]:
    """A component's file is still served once no advisory affects it, and then does not count."""
    has_ended = Q(state=State.FIXED) | Q(is_closed_by_rule=True)
    raised = Finding.objects.filter(basis__gt=Finding.Basis.RULE)
    return raised.exclude(has_ended, basis=Finding.Basis.COMPONENT)


def active_rules() -> list[ActiveRule]:
    """Return the enabled rules with their conditions, the most severe first."""
    rules = Rule.objects.filter(is_enabled=True).annotate(
        has_decided=Exists(Finding.objects.filter(rule=OuterRef("pk"), state__in=DECIDED)),
        has_raised=Exists(raised_findings().filter(rule=OuterRef("pk"))),
    )
    active = []
    for rule in rules:
        raised = [InSet(Attribute.ID, RaisedFindings(rule.pk))] * rule.has_raised
        undecided = [Not(InSet(Attribute.ID, DecidedFindings(rule.pk)))] * rule.has_decided
        counted = any_of([rule_condition(rule), *raised])
        active.append(ActiveRule(rule, all_of([counted, _UNLESS_REFUSED, *undecided]), counted))
    return active


def rule_condition(rule: Rule) -> Condition:
    """Return the condition of the rule's query alone, which refused and decided files meet too."""
    return _cached_condition(rule.query, now() // 60) if rule.query.strip() else NOTHING


@lru_cache(maxsize=256)
def _cached_condition(text: str, minute: int) -> Condition:
    """Cache a rule's condition for one minute only, so that times such as now-7d keep moving."""
    return read_rule(text)


def read_rule(text: str) -> Condition:
    """Parse and validate a rule's query, which may not refer to other rules."""
    condition = read_query(text).explicit
    if _refers_to_rules(condition):
        raise QueryError("A rule cannot use exposure or severity", advice="Write its terms out.")
    return condition


def expand_rules(condition: Condition) -> Condition:
    return _expanded(condition, active_rules()) if _refers_to_rules(condition) else condition


def _refers_to_rules(condition: Condition) -> bool:
    match condition:
        case Term(condition=member) | Not(member):
            return _refers_to_rules(member)
        case All(members) | AnyOf(members):
            return any(map(_refers_to_rules, members))
    return isinstance(condition, Exposed)


def _expanded(condition: Condition, rules: list[ActiveRule]) -> Condition:
    match condition:
        case Term(condition=member):
            return _expanded(member, rules)
        case Not(member):
            return Not(_expanded(member, rules))
        case All(members) | AnyOf(members):
            return replace(condition, members=tuple(_expanded(m, rules) for m in members))
        case Exposed(parts, severities):
            pattern = re.compile(".*".join(map(re.escape, parts)))
            named = [active for active in rules if pattern.fullmatch(active.rule.name)]
            if not parts[1:]:
                named = named or [each for each in rules if parts[0] in each.rule.former_names]
            # A misspelt name would otherwise look like an all-clear.
            if not named and not parts[1:]:
                advice = f"Those in use are: {', '.join(a.rule.name for a in rules) or 'none'}."
                raise QueryError(f"Unknown exposure {quoted(parts[0])}", condition.position, advice)
            return AnyOf(tuple(a.condition for a in named if a.rule.severity in severities))
    return condition
