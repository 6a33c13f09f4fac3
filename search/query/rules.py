"""Expand `exposure:` and `severity:` terms into conditions that a backend can search for.

A rule reports the files that its query matches, with the exceptions that findings record. Testing
those long queries is slow. So wherever the findings are known to be up to date, a present file is
looked up among the open findings instead, which gives the same answer.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.timezone import localdate

from search.db import dialect
from search.db.remembering import remembered
from search.db.statements import sql
from search.jobs import queue
from search.models import Finding, Rule
from search.models.findings import DECIDED, FOLLOW_FILES_TASK, State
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
    InIds,
    InSet,
    Not,
    OpenFindings,
    RaisedFindings,
    Term,
    all_of,
    any_of,
)
from search.query.errors import QueryError
from search.query.reader import read_query
from search.values.record import COLUMNS
from search.values.text import quoted
from search.values.times import now

# A refused file still matches once it is gone, so that a report can show it as fixed.
_UNLESS_REFUSED = Not(All((IS_REFUSED, IS_PRESENT)))
_HOSTS_WITH_LAPSED = (
    f"SELECT host_id FROM search_finding WHERE state = '{State.ACCEPTED}' AND accepted_until < {{}}"
)
# A change to any of these reaches the findings through the outbox.
_STEADY = {
    *(Attribute.NAME, Attribute.NAME_BYTES, Attribute.EXTENSION, Attribute.QUERY_STRING),
    *(Attribute.DIRECTORY, Attribute.DIRECTORY_BYTES, Attribute.HOST, Attribute.DECODED_HOST),
    *(Attribute.IS_HTTPS, Attribute.PORT, Attribute.SIZE, Attribute.STATUS, Attribute.REFUSAL),
    *(Attribute.PACKAGE_STATUS, Attribute.EXPECTED),
    *(Attribute(column.name) for column in COLUMNS),
}


class RuleConditions(NamedTuple):
    reported: Condition
    """The files that count under it, except refused and decided ones."""
    counted: Condition
    """Its query's matches, and the files that were raised under it by hand or by content."""


class ActiveRules:
    """The enabled rules, and how far their findings are up to date."""

    def __init__(self) -> None:
        # Read before any finding is, so that a host whose job ends meanwhile is still tested.
        jobs = queue.unfinished(FOLLOW_FILES_TASK).only("arguments")
        lapsed = dialect().fetch_prepared(sql(_HOSTS_WITH_LAPSED, localdate().isoformat()))
        self.changed_hosts = queue.ids_of(jobs).union(host_id for (host_id,) in lapsed)
        """The hosts whose findings may be behind their files, or behind the date."""
        self.rules = list(Rule.objects.filter(is_enabled=True))
        """The most severe first."""
        self.followed = [r for r in self.rules if r.version == r.applied_version and is_steady(r)]
        """The rules whose findings are up to date on all other hosts."""

    @cached_property
    def conditions(self) -> dict[Rule, RuleConditions]:
        exceptions = Rule.objects.values_list(
            "id",
            Exists(raised_findings().filter(rule=OuterRef("pk"))),
            Exists(Finding.objects.filter(rule=OuterRef("pk"), state__in=DECIDED)),
        )
        flags = {rule_id: has for rule_id, *has in exceptions}
        found = {}
        for rule in self.rules:
            has_raised, has_decided = flags.get(rule.pk, (False, False))
            raised = [InSet(Attribute.ID, RaisedFindings(rule.pk))] * has_raised
            undecided = [Not(InSet(Attribute.ID, DecidedFindings(rule.pk)))] * has_decided
            counted = any_of([rule_condition(rule), *raised])
            found[rule] = RuleConditions(all_of([counted, _UNLESS_REFUSED, *undecided]), counted)
        return found

    def reported_by(self, rules: Sequence[Rule], *, uses_findings: bool) -> Condition:
        """Match what any of these rules reports. `uses_findings` is only for present files."""
        followed = [rule for rule in rules if uses_findings and rule in self.followed]
        ways = [self.conditions[rule].reported for rule in rules if rule not in followed]
        if followed:
            has_finding = InSet(Attribute.ID, OpenFindings(tuple(rule.pk for rule in followed)))
            if self.changed_hosts:
                is_changed = InIds(Attribute.HOST_ID, tuple(sorted(self.changed_hosts)))
                ways.append(all_of([is_changed, self.reported_by(followed, uses_findings=False)]))
                ways.append(all_of([has_finding, Not(is_changed)]))
            else:
                ways.append(has_finding)
        return AnyOf(tuple(ways))


@remembered
def active_rules() -> ActiveRules:
    return ActiveRules()


def decided_findings() -> QuerySet[Finding]:
    decided = Finding.objects.filter(state__in=DECIDED, is_closed_by_rule=False)
    return decided.exclude(accepted_until__lt=localdate())


def raised_findings() -> QuerySet[Finding]:
    """A component's file is still served once no advisory affects it, and then does not count."""
    has_ended = Q(state=State.FIXED) | Q(is_closed_by_rule=True)
    raised = Finding.objects.filter(basis__gt=Finding.Basis.RULE)
    return raised.exclude(has_ended, basis=Finding.Basis.COMPONENT)


def is_steady(rule: Rule) -> bool:
    """Whether a file can come to match only by a write. By a tag or a date, it can without."""
    return _is_steady_query(rule.query)


@lru_cache(maxsize=1024)
def _is_steady_query(text: str) -> bool:
    return not text.strip() or _is_steady(read_rule(text))


def _is_steady(condition: Condition) -> bool:
    match condition:
        case Term(condition=member) | Not(member):
            return _is_steady(member)
        case All(members) | AnyOf(members):
            return all(map(_is_steady, members))
    return not isinstance(condition, InSet) and getattr(condition, "attribute", None) in _STEADY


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
    if not _refers_to_rules(condition):
        return condition
    is_present = isinstance(condition, All) and IS_PRESENT in condition.members
    return _expanded(condition, active_rules(), uses_findings=is_present)


def _refers_to_rules(condition: Condition) -> bool:
    match condition:
        case Term(condition=member) | Not(member):
            return _refers_to_rules(member)
        case All(members) | AnyOf(members):
            return any(map(_refers_to_rules, members))
    return isinstance(condition, Exposed)


def _expanded(condition: Condition, active: ActiveRules, uses_findings: bool) -> Condition:
    match condition:
        case Term(condition=member):
            return _expanded(member, active, uses_findings)
        case Not(member):
            return Not(_expanded(member, active, uses_findings))
        case All(members) | AnyOf(members):
            expanded = (_expanded(member, active, uses_findings) for member in members)
            return replace(condition, members=tuple(expanded))
        case Exposed(severities=severities):
            rules = [r for r in _named(condition, active.rules) if r.severity in severities]
            return active.reported_by(rules, uses_findings=uses_findings)
    return condition


def _named(exposed: Exposed, rules: list[Rule]) -> list[Rule]:
    name, *has_wildcard = exposed.parts
    pattern = re.compile(".*".join(map(re.escape, exposed.parts)))
    named = [rule for rule in rules if pattern.fullmatch(rule.name)]
    if named or has_wildcard:
        return named
    if renamed := [rule for rule in rules if name in rule.former_names]:
        return renamed
    # A misspelt name would otherwise look like an all-clear.
    advice = f"Those in use are: {', '.join(rule.name for rule in rules) or 'none'}."
    raise QueryError(f"Unknown exposure {quoted(name)}", exposed.position, advice)
