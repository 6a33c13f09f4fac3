"""The exposure report on a host, a target or an owner, for whoever has to act on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from search.components.services import visible_copies
from search.findings import reconciler
from search.findings.advice import Advice, advice_for
from search.findings.component_details import advisory_warnings
from search.findings.filtersets import find_findings, targets_within
from search.findings.servers import Place, Server, last_scans, places_of, servers_of
from search.findings.services import Item, items_of, visible_findings
from search.models import Finding, Host, Owner, Rule, Target
from search.models.findings import ENDED, TO_DO, CheckResult, State
from search.monitoring.coverage import covered_targets, not_fully_seen
from search.results.why import Why, why_of_finding
from search.values.record import Record
from search.values.times import now

EVIDENCE_PER_RULE = 100
_REPORTED = (State.OPEN, *ENDED)

Subject = Host | Target | Owner


class LastCheck(NamedTuple):
    result: CheckResult
    detail: str
    checked: int


class Evidence(NamedTuple):
    finding: Finding
    record: Record
    check: LastCheck | None
    """None for an open finding that nobody has checked since it opened."""

    @property
    def why(self) -> Why:
        return why_of_finding(self.finding, self.record)


class Section(NamedTuple):
    rule: Rule
    """For a rule that has been deleted, an unsaved one with its name and severity."""
    evidence: list[Evidence]
    open: int
    removed: int
    fixed: int

    @property
    def is_about_components(self) -> bool:
        return self.evidence[0].finding.basis == Finding.Basis.COMPONENT


@dataclass(frozen=True)
class Report:
    subject: Subject
    made: int
    counts: dict[str, int]
    """How many findings are in each state, and how many are overdue."""
    sections: list[Section]
    accepted: list[Item]
    servers: list[Server]
    targets: list[Target]
    """Each has its coverage `state`."""
    unseen_targets: int
    """How many of those could not be looked at in full."""
    is_behind: bool
    advisory_warnings: list[str]
    """Why affected components may be missing."""

    @property
    def has_files(self) -> bool:
        return any(not section.is_about_components for section in self.sections)

    @property
    def has_components(self) -> bool:
        return any(section.is_about_components for section in self.sections)

    @property
    def advice(self) -> list[Advice]:
        """That of all its servers, each piece once."""
        pieces = (advice for server in self.servers for advice in server.advice)
        return list(dict.fromkeys(pieces)) or advice_for("")

    @property
    def general_advice(self) -> list[Advice]:
        """That for every kind of server, if some server's kind is not known."""
        is_known = self.servers and all(server.is_identified for server in self.servers)
        return [] if is_known else advice_for("")

    @property
    def last_header(self) -> str:
        return max(self.servers, key=lambda server: server.seen or 0).header if self.servers else ""


def findings_of(subject: Subject) -> QuerySet[Finding]:
    if isinstance(subject, Target):
        return find_findings({"target": subject.pk}, "any").order_by()
    return visible_findings().filter(
        Q(host=subject) if isinstance(subject, Host) else Q(owner=subject)
    )


def targets_of(subject: Subject) -> Q:
    if isinstance(subject, Target):
        return Q(id__in=targets_within(subject))
    return Q(host_name=subject.name) if isinstance(subject, Host) else Q(owned_by=subject)


def report_on(subject: Subject) -> Report:
    if isinstance(subject, Host):
        reconciler.refresh_host(subject)
    findings, made = findings_of(subject), now()
    targets = list(covered_targets().filter(targets_of(subject)))
    host_names = [subject.name] if isinstance(subject, Host) else {t.host_name for t in targets}
    groups = list(
        findings.values_list("rule", "rule_name", "state").annotate(
            count=Count("id"), overdue=Count("id", filter=Q(state__in=TO_DO, due__lt=made))
        )
    )
    counts = dict.fromkeys([*State.values, "overdue"], 0)
    by_rule: defaultdict[int | str, Counter[str]] = defaultdict(Counter)
    for rule_id, rule_name, state, count, overdue in groups:
        counts[state] += count
        counts["overdue"] += overdue
        if state in _REPORTED:
            by_rule[rule_id or rule_name][state] += count
    return Report(
        subject=subject,
        made=made,
        counts=counts,
        sections=_sections(findings, by_rule),
        accepted=items_of(_latest_ids(findings.filter(state=State.ACCEPTED))),
        servers=_servers(subject, findings.exclude(state=State.DISMISSED), targets),
        targets=targets,
        unseen_targets=not_fully_seen().filter(targets_of(subject)).count(),
        is_behind=not isinstance(subject, Host) and reconciler.is_behind(),
        advisory_warnings=advisory_warnings(visible_copies().filter(host__name__in=host_names)),
    )


def _servers(subject: Subject, findings: QuerySet[Finding], targets: list[Target]) -> list[Server]:
    places = places_of(findings) | {Place.of(target.start) for target in targets}
    if isinstance(subject, Host):
        scans = last_scans([subject.name])
        return servers_of(places | scans.keys(), scans)
    return servers_of(places, last_scans({place.host for place in places}))


def _sections(findings: QuerySet[Finding], by_rule: dict[int | str, Counter[str]]) -> list[Section]:
    """Make a section for each rule, the most severe first. A deleted rule goes by its name."""
    ids = {}
    for key, counts in by_rule.items():
        of_rule = findings.filter(
            Q(rule=None, rule_name=key) if isinstance(key, str) else Q(rule=key)
        )
        # Each state is asked for apart, so that fixed files never take the place of exposed ones.
        ids[key] = [pk for state in counts for pk in _latest_ids(of_rule.filter(state=state))]
    items = {item.finding.pk: item for item in items_of(pk for some in ids.values() for pk in some)}
    sections = []
    for key, counts in by_rule.items():
        if evidence := _evidence(items[pk] for pk in ids[key] if pk in items):
            first = evidence[0].finding
            rule = first.rule or Rule(
                name=first.rule_name, title=first.title, severity=first.severity
            )
            sections.append(Section(rule, evidence, *(counts[state] for state in _REPORTED)))
    return sorted(sections, key=lambda section: (-section.rule.severity, section.rule.name))


def _latest_ids(findings: QuerySet[Finding]) -> list[int]:
    latest = findings.order_by("-state_changed", "-id").values_list("id", flat=True)
    return list(latest[:EVIDENCE_PER_RULE])


def _evidence(items: Iterable[Item]) -> list[Evidence]:
    in_order = sorted(items, key=lambda item: item.record.url)
    return [Evidence(*item, _last_check(item.finding)) for item in in_order]


def _last_check(finding: Finding) -> LastCheck | None:
    """Return the last check, unless a scan or an import has since found otherwise."""
    has_ended = finding.state in ENDED
    result = CheckResult(finding.check_result) if finding.check_result else None
    if result and finding.checked and (result == CheckResult.FIXED) == has_ended:
        return LastCheck(result, finding.check_detail, finding.checked)
    return (
        LastCheck(CheckResult.FIXED, finding.reason, finding.state_changed) if has_ended else None
    )
