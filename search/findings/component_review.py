"""The rules by which the finding of an affected component opens, changes and ends.

A finding stays with its copy through an upgrade to another affected version.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import zip_longest
from typing import Any

from django.db.models import F
from django.utils.timezone import localdate

from search.components.flaws import Flaw, flaws_of, highest
from search.db.lookups import AnyId
from search.ecosystems import ECOSYSTEMS
from search.findings import files
from search.findings.ledger import Kind, Ledger
from search.findings.owners import set_owners
from search.findings.patterns import apply_patterns
from search.models import ComponentCopy, ComponentGap, Finding, Rule
from search.models.findings import DECIDED, ENDED, State
from search.models.rules import Severity

_Pair = tuple[Finding | None, ComponentCopy | None]


class ComponentReview:
    """Compares the findings of components on some hosts with their copies."""

    def __init__(self, ledger: Ledger, host_ids: Collection[int]) -> None:
        self._ledger, self._on_hosts = ledger, AnyId(F("host_id"), sorted(host_ids))
        self._findings = list(
            Finding.objects.filter(self._on_hosts, basis=Finding.Basis.COMPONENT).order_by("id")
        )
        rules = Rule.objects.filter(is_enabled=True).exclude(advisory_level="")
        self._rules = {rule.advisory_level: rule for rule in rules}
        self._opened: list[Finding] = []

    def run(self) -> None:
        places: dict[Any, tuple[list[Finding], list[ComponentCopy]]] = defaultdict(lambda: ([], []))
        for each in self._findings:
            places[each.host_id, each.place_key][0].append(each)
        copies = ComponentCopy.objects.filter(self._on_hosts).select_related("component")
        keys = AnyId(F("place_key"), sorted({key for _, key in places}))
        relevant = (copies.filter(component__severity__gt=0) | copies.filter(keys)).order_by("id")
        for found in relevant:
            places[found.host_id, found.place_key][1].append(found)
        self._flaws = flaws_of({found.component_id for found in relevant})
        for findings, there in places.values():
            for finding, copy in _pairs(findings, there):
                if copy and copy.component.severity:
                    self._hold(finding, copy)
                elif finding and finding.state in (State.OPEN, State.ACCEPTED):
                    self._end(finding, copy)
        set_owners(self._opened)
        apply_patterns(self._ledger, self._opened)

    def _hold(self, finding: Finding | None, copy: ComponentCopy) -> None:
        ledger, severity = self._ledger, Severity(copy.component.severity)
        rule = self._rules.get(str(severity.label) if copy.is_installed else "declared")
        if rule is None:
            if finding and (finding.state == State.OPEN or _has_expired(finding)):
                reason = "Its rule was disabled or deleted. That is not a fix."
                ledger.set_state(finding, State.DISMISSED, Kind.CLOSED, reason)
            return
        now = _described(copy, [flaw for flaw in self._flaws[copy.component_id] if flaw.is_certain])
        if finding is None:
            self._opened.append(finding := ledger.open(rule, copy.observation_id, copy.host_id))
            finding.basis, finding.place_key = Finding.Basis.COMPONENT, copy.place_key
        elif cause := _why_reopen(finding, now):
            finding.rule_id, finding.observation_id = rule.pk, copy.observation_id
            ledger.reopen(finding, rule, cause)
            self._opened.append(finding)
        elif finding.rule_id != rule.pk:
            ledger.change_rule(
                finding, rule, f"{_news(finding, now)} It is now {rule.severity_word}.".strip()
            )
        elif news := _news(finding, now):
            ledger.note(finding, Kind.UPDATED, news)
        if (finding.observation_id, finding.component) != (copy.observation_id, now):
            finding.observation_id, finding.component_json = copy.observation_id, json.dumps(now)
            ledger.touch(finding)

    def _end(self, finding: Finding, copy: ComponentCopy | None) -> None:
        """End a finding that has no affected copy, unless that is only for want of knowing."""
        current, ledger = self._current.get(finding.observation_id), self._ledger
        served_id = copy.observation_id if copy else current and current.is_served and current.id
        if self._flaws[copy.component_id] if copy else served_id in self._unread:
            if _has_expired(finding) and finding.rule:
                ledger.reopen(finding, finding.rule, _why_reopen(finding, {}))
            if served_id and served_id != finding.observation_id:
                finding.observation_id = served_id
                ledger.note(finding, Kind.UPDATED, "It has changed, and may still be affected.")
        elif copy and copy.component.version == _version_of(finding):
            reason = "Its advisories were withdrawn or changed. That is not a fix."
            ledger.set_state(finding, State.DISMISSED, Kind.CLOSED, reason)
        else:
            reason = "It is no longer served. That does not show that it was uninstalled."
            if copy:
                reason = f"It is now at {copy.component.version}, which no loaded advisory affects."
            elif served_id:
                reason = "Its file no longer names it."
            ledger.set_state(finding, State.FIXED, Kind.FIXED, reason)

    @cached_property
    def _current(self) -> dict[int, files.FileState]:
        return files.current_at_url(
            {f.observation_id for f in self._findings if f.state not in ENDED}
        )

    @cached_property
    def _unread(self) -> set[int]:
        return set(
            ComponentGap.objects.filter(self._on_hosts).values_list("observation", flat=True)
        )


def _pairs(findings: list[Finding], copies: list[ComponentCopy]) -> Iterator[_Pair]:
    """Pair the findings and the copies of one place: first by version, then the affected ones."""
    waiting, left = sorted(findings, key=lambda finding: finding.state in ENDED), []
    for copy in copies:
        same = (f for f in waiting if _version_of(f) == copy.component.version)
        if finding := next(same, None):
            waiting.remove(finding)
            yield finding, copy
        else:
            left.append(copy)
    yield from zip_longest(waiting, sorted(left, key=lambda copy: -copy.component.severity))


def _version_of(finding: Finding) -> str:
    return str((finding.component or {}).get("version"))


def _described(copy: ComponentCopy, flaws: list[Flaw]) -> dict[str, Any]:
    component, fixes = copy.component, [flaw.fixed_in for flaw in flaws]
    return {
        "ecosystem": component.ecosystem,
        "name": component.name,
        "version": component.version,
        "purl": ECOSYSTEMS[component.ecosystem].purl(component.name, component.version),
        "member": copy.member or None,
        "evidence": "installed" if copy.is_installed else "declared",
        "fixed_in": highest(component.ecosystem, fixes) if all(fixes) else None,
        "advisories": [flaw.as_dict() for flaw in flaws],
    }


def _new_advisories(finding: Finding, now: dict[str, Any]) -> str:
    """Name the flaws that the finding did not have under any of their ids."""
    before = (finding.component or {})["advisories"]
    known = {name for flaw in before for name in (flaw["id"], *flaw["aliases"])}
    new = [f["id"] for f in now["advisories"] if known.isdisjoint([f["id"], *f["aliases"]])]
    return f"New advisories affect it: {', '.join(new)}." if new else ""


def _news(finding: Finding, now: dict[str, Any]) -> str:
    is_other = now["version"] != _version_of(finding)
    version = f"It is now at {now['version']}, which is affected too." * is_other
    return f"{version} {_new_advisories(finding, now)}".strip()


def _has_expired(finding: Finding) -> bool:
    return finding.accepted_until is not None and finding.accepted_until < localdate()


def _why_reopen(finding: Finding, now: dict[str, Any]) -> str:
    if finding.state in ENDED:
        return "An affected version is served again."
    if finding.is_closed_by_rule:
        return "An advisory affects it again, or its rule applies again."
    if _has_expired(finding):
        return f"Its acceptance ended on {finding.accepted_until}."
    # A decision covers the flaws that were known when it was made.
    is_decided = finding.state in DECIDED and not finding.pattern_id
    return _new_advisories(finding, now) if is_decided else ""
