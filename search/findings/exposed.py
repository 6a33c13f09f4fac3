"""All that one finding has exposed, and which of its secrets are left to change."""

from typing import NamedTuple

from search.findings.leaks import leaks_of
from search.findings.services import Item
from search.results.inspections import EvidenceRow, evidence_rows, marks_of

_EARLIER_LISTED = 200


class Exposed(NamedTuple):
    rows: list[EvidenceRow]
    unlisted: int = 0
    """How many secrets of earlier contents are not among the rows."""
    total: int = 0
    """Of distinct secrets."""
    left: int = 0
    obstacle: str = ""


def exposed_by(item: Item) -> Exposed:
    """Only under a rule about credentials do the earlier contents count."""
    finding, evidence = item.finding, item.why.evidence
    is_about_credentials = finding.rule and finding.rule.is_about_credentials
    leak = leaks_of([finding] if is_about_credentials else [], visible_only=True).get(finding.pk)
    if leak is None:
        return Exposed(evidence_rows(evidence))
    marks = marks_of(leak.fingerprints)
    earlier = sorted(leak.earlier_secrets, key=lambda each: each.fingerprint in marks)
    return Exposed(
        evidence_rows(evidence, earlier[:_EARLIER_LISTED]),
        unlisted=len(earlier[_EARLIER_LISTED:]),
        total=len(leak.fingerprints),
        left=len(leak.fingerprints) - len(marks),
        obstacle=leak.obstacle,
    )
