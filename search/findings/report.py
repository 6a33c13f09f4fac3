"""The exposure report on one host, for its owner."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from search.backends.loading import load_records
from search.backends.searches import search
from search.backends.suppression import exclude_suppressed
from search.findings.advice import Advice, advice_for
from search.hosts.summary import host_query
from search.models import Acceptance, Check, Host, Rule, Scan
from search.models.suppression import Suppressed
from search.query.conditions import Attribute, Equals, InIds
from search.query.reader import Query
from search.query.rules import active_rules
from search.values.record import Record, Status

EVIDENCE_PER_RULE = 100
_SCANS_ASKED = 20


class Evidence(NamedTuple):
    record: Record
    check: Check | None
    """None until someone has checked it, or if it came back after that."""


class Section(NamedTuple):
    rule: Rule
    evidence: list[Evidence]
    total: int
    """How many of the files are still present."""
    total_is_exact: bool
    has_more_gone: bool
    """Whether more files have gone than the evidence shows."""


@dataclass(frozen=True)
class Report:
    host: Host
    sections: list[Section]
    accepted: list[tuple[Acceptance, Record]]
    server: str | None
    advice: list[Advice]

    @property
    def evidence(self) -> list[Evidence]:
        """Each file once, the most severe first."""
        found = {item.record.id: item for section in self.sections for item in section.evidence}
        return list(found.values())


def fixed_files(host: Host) -> Query | None:
    """Return a query for the host's files that were checked and are gone, if there are any."""
    checks = Check.objects.filter(observation__host=host, observation__status=Status.GONE)
    ids = tuple(checks.values_list("observation", flat=True))
    gone = (Equals(Attribute.STATUS, Status.GONE.value), InIds(Attribute.ID, ids))
    return replace(host_query(host).narrowed(gone), uses_status=True) if ids else None


def report_on(host: Host) -> Report:
    # A file that was reported stays in the report once it has gone, to show that it was fixed.
    past, sections = fixed_files(host), []
    for rule, condition in active_rules():
        # Asked for apart, so that fixed files never take the place of exposed ones.
        live = search(host_query(host).narrowed([condition]), limit=EVIDENCE_PER_RULE)
        fixed = search(past.narrowed([condition]), limit=EVIDENCE_PER_RULE) if past else None
        records = sorted(live.records + (fixed.records if fixed else []), key=lambda r: r.url)
        if records:
            checks = Check.objects.filter(observation__in=[record.id for record in records])
            by_file = {check.observation_id: check for check in checks}
            evidence = [Evidence(r, _still_true(by_file.get(r.id), r)) for r in records]
            has_more = bool(fixed and fixed.count > len(fixed.records))
            sections.append(Section(rule, evidence, live.count, live.count_is_exact, has_more))
    scans = Scan.objects.filter(host_name=host.name).exclude(server="").order_by("-id")
    suppressed = Suppressed.load()
    named = scans.values_list("url", "server")[:_SCANS_ASKED]
    server = next((name for url, name in named if not suppressed.is_named_in(url)), "")
    return Report(host, sections, _accepted(host), server or None, advice_for(server))


def _still_true(check: Check | None, record: Record) -> Check | None:
    """Return a check, unless a scan or an import has since found otherwise."""
    is_present = record.status == Status.PRESENT
    if check and check.result == Check.Result.FIXED and is_present:
        return None
    if check and check.result == Check.Result.REACHABLE and not is_present:
        check.result, check.detail = (
            Check.Result.NOT_CHECKED,
            "a scan or an import since has it as gone",
        )
    return check


def _accepted(host: Host) -> list[tuple[Acceptance, Record]]:
    rows = Acceptance.objects.filter(observation__host=host, observation__status=Status.PRESENT)
    accepted = list(exclude_suppressed(rows).select_related("rule", "author").order_by("id"))
    records = load_records({row.observation_id for row in accepted})
    return [(row, records[row.observation_id]) for row in accepted if row.observation_id in records]
