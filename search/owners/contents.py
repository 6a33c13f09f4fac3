"""Reading a digest of findings, without what has since been suppressed or given to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import Count, F, QuerySet

from search.alerts.messages import severities_in_words
from search.db.lookups import AnyId
from search.findings.services import items_of, visible_findings
from search.models import Finding, FindingDigest, Owner, Scan, Target
from search.monitoring.coverage import unsuppressed


class Part(models.TextChoices):
    """The sections of a digest, in order. Their values are stored, and are a webhook's keys."""

    NEW = "new", "New"
    REOPENED = "reopened", "Reopened"
    OVERDUE = "overdue", "Overdue"
    REMOVED = "removed", "Removed, with credentials still to change"
    FIXED = "fixed", "Fixed"
    FAILING = "failing_targets", "Targets that could not be scanned"
    ENDING = "ending_authorisations", "Authorisations that are ending"

    @property
    def has_findings(self) -> bool:
        return self not in (Part.FAILING, Part.ENDING)


@dataclass(frozen=True)
class Contents:
    """What one section holds now."""

    part: Part
    rows: QuerySet[Any]
    """Findings, the scans that failed, or targets. The most urgent come first."""
    total: int
    severities: dict[int, int]

    @property
    def heading(self) -> str:
        return f"{self.part.label}: {severities_in_words(self.severities) or f'{self.total:,}'}"

    def load(self, start: int, stop: int) -> Sequence[Any]:
        """Return some of the rows. Each finding comes with its file, as an `Item`."""
        if self.part.has_findings:
            return items_of(self.rows.values_list("id", flat=True)[start:stop])
        return list(self.rows[start:stop])


def findings_of(owner: Owner | None) -> QuerySet[Finding]:
    """Return an owner's visible findings, or everyone's."""
    return visible_findings().filter(owner=owner) if owner else visible_findings()


def targets_of(owner: Owner | None) -> QuerySet[Target]:
    return unsuppressed(Target).filter(owned_by=owner) if owner else unsuppressed(Target)


def contents_of(digest: FindingDigest) -> list[Contents]:
    """Return the sections that still hold something."""
    findings = findings_of(digest.owner).order_by("-severity", "due", "id")
    targets = targets_of(digest.owner)
    scans = unsuppressed(Scan).filter(target__in=targets).select_related("target")
    others: dict[Part, QuerySet[Any]] = {
        Part.FAILING: scans.order_by("host_name", "id"),
        Part.ENDING: targets.order_by("authorised_until", "id"),
    }
    sections = []
    for part in (part for part in Part if part in digest.sections):
        rows = others.get(part, findings).filter(AnyId(F("id"), digest.sections[part]))
        severities: dict[int, int] = {}
        if part.has_findings:
            severities = dict(rows.order_by().values_list("severity").annotate(Count("id")))
        if total := sum(severities.values()) if part.has_findings else rows.count():
            sections.append(Contents(part, rows, total, severities))
    return sections


def summary_of(sections: Sequence[Contents]) -> str:
    """Write the size of each section, as "3 new, 1 overdue"."""
    words = {
        Part.FAILING: ("failing target", "failing targets"),
        Part.ENDING: ("authorisation ending", "authorisations ending"),
    }
    return ", ".join(
        f"{s.total:,} {words[s.part][s.total != 1] if s.part in words else s.part.value}"
        for s in sections
    )
