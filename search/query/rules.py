"""Expand `exposure:` and `severity:` terms into the conditions of the rules that they name."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from search.models import Acceptance, Rule
from search.query.conditions import (
    IS_PRESENT,
    IS_REFUSED,
    AcceptedFindings,
    All,
    AnyOf,
    Attribute,
    Condition,
    Exposed,
    InSet,
    Not,
    Term,
    all_of,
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
    """The files that it reports: its query's matches, except refused and accepted ones."""


def active_rules() -> list[ActiveRule]:
    """Return the enabled rules with their conditions, the most severe first."""
    rules = Rule.objects.filter(is_enabled=True).annotate(
        has_accepted=Exists(Acceptance.objects.filter(rule=OuterRef("pk")))
    )
    active = []
    for rule in rules:
        not_accepted = (
            [Not(InSet(Attribute.ID, AcceptedFindings(rule.pk)))] if rule.has_accepted else []
        )
        active.append(
            ActiveRule(rule, all_of([rule_condition(rule), _UNLESS_REFUSED, *not_accepted]))
        )
    return active


def rule_condition(rule: Rule) -> Condition:
    """Return the condition of the rule's query alone, which refused and accepted files meet too."""
    return _cached_condition(rule.query, now() // 60)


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
            # A misspelt name would otherwise look like an all-clear.
            if not named and not parts[1:]:
                advice = f"Those in use are: {', '.join(rule.name for rule, _ in rules) or 'none'}."
                raise QueryError(f"Unknown exposure {quoted(parts[0])}", condition.position, advice)
            return AnyOf(tuple(found for rule, found in named if rule.severity in severities))
    return condition
