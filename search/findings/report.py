"""The exposure report on one host, for its owner."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from search.findings import reconciler
from search.findings.advice import Advice, advice_for
from search.findings.services import Item, items_of, visible_findings
from search.models import Finding, Host, Rule, Scan
from search.models.findings import ENDED, CheckResult, State
from search.models.suppression import Suppressed
from search.values.record import Record

EVIDENCE_PER_RULE = 100
_SCANS_ASKED = 20


class LastCheck(NamedTuple):
    result: CheckResult
    detail: str
    checked: int


class Evidence(NamedTuple):
    finding: Finding
    record: Record
    check: LastCheck | None
    """None for an open finding that nobody has checked since it opened."""


class Section(NamedTuple):
    rule: Rule
    evidence: list[Evidence]
    total: int
    """How many of its findings are open."""
    ended: int
    """How many are fixed or removed."""


@dataclass(frozen=True)
class Report:
    host: Host
    sections: list[Section]
    accepted: list[Item]
    server: str
    advice: list[Advice]


def report_on(host: Host) -> Report:
    reconciler.refresh_host(host)
    findings = visible_findings().filter(host=host)
    scans = Scan.objects.filter(host_name=host.name).exclude(server="").order_by("-id")
    suppressed = Suppressed.load()
    named = scans.values_list("url", "server")[:_SCANS_ASKED]
    server = next((name for url, name in named if not suppressed.is_named_in(url)), "")
    accepted = _latest(findings.filter(state=State.ACCEPTED))
    return Report(host, sections_of(findings), accepted, server, advice_for(server))


def sections_of(findings: QuerySet[Finding]) -> list[Section]:
    """Group the open and the ended ones of some findings by rule, the most severe first."""
    is_open, has_ended = Q(state=State.OPEN), Q(state__in=ENDED)
    counts = findings.filter(is_open | has_ended).order_by().values_list("rule")
    counted = counts.annotate(open=Count("id", filter=is_open), ended=Count("id", filter=has_ended))
    totals = {rule_id: rest for rule_id, *rest in counted}
    sections = []
    for rule in Rule.objects.filter(id__in=totals):
        # Asked for apart, so that fixed files never take the place of exposed ones.
        items = [
            i for test in (is_open, has_ended) for i in _latest(findings.filter(test, rule=rule))
        ]
        items.sort(key=lambda item: item.record.url)
        evidence = [Evidence(*item, _last_check(item.finding)) for item in items]
        sections.append(Section(rule, evidence, *totals[rule.pk]))
    return sections


def _latest(findings: QuerySet[Finding]) -> list[Item]:
    latest = findings.order_by("-state_changed", "-id").values_list("id", flat=True)
    return items_of(latest[:EVIDENCE_PER_RULE])


def _last_check(finding: Finding) -> LastCheck | None:
    """Return the last check, unless a scan or an import has since found otherwise."""
    has_ended = finding.state in ENDED
    result = CheckResult(finding.check_result) if finding.check_result else None
    if result and finding.checked and (result == CheckResult.FIXED) == has_ended:
        return LastCheck(result, finding.check_detail, finding.checked)
    return (
        LastCheck(CheckResult.FIXED, finding.reason, finding.state_changed) if has_ended else None
    )
