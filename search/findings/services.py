"""Reading findings. Every page, export and message starts from `visible_findings`."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from search.backends.database import matching_ids
from search.backends.loading import load_records
from search.backends.suppression import Rows, all_hidden, exclude_suppressed
from search.db.lookups import AnyId
from search.models import Finding, FindingEvent, Observation
from search.results.why import Why, evidence_as_dict, why_of_finding
from search.values.record import Record
from search.values.times import format_iso

FINDING_KEYS = {
    "id": "It stays the same when the finding reopens or moves.",
    "rule": "The name of its rule.",
    "severity": "low, medium, high or critical.",
    "state": "open, removed, fixed, accepted or dismissed.",
    "url": "Where the file is, or was.",
    "owner": "The name of whoever answers for it.",
    "opened": "When it first opened, in UTC.",
    "due": "When it should be fixed by, in UTC.",
    "closed": "When it was fixed, accepted or dismissed, in UTC.",
    "reopened": "How many times it has reopened.",
    "reason": "Why it is in its state: someone's reason, or the evidence of a fix.",
    "overdue": "True if it is open or removed, and its due time has passed.",
    "accepted_until": "The last day of its acceptance.",
    "credential_changed": "When its credentials were marked as changed, in UTC.",
    "title": "The title of its rule.",
    "sha256": "SHA256 of the file's content.",
    "observation": "The id of the file's observation. It changes with the content.",
    "why": "Why it is raised, in words: the first of its evidence, or that its name raised it.",
    "evidence": "The first 20 things found in its file, starting with those of its rule.",
    "evidence_count": "How many things were found in its file.",
    "inspected": "full or partial, if its file was inspected.",
    "inspection_gap": "Why its file was inspected only in part.",
    "component": "For an affected component: it, its advisories, and the version that fixes them.",
}
_EVIDENCE_LISTED = 20
_BATCH_SIZE = 2000
_MOST_HIDDEN_FILES_LISTED = 200_000


class Item(NamedTuple):
    """A finding with its file."""

    finding: Finding
    record: Record

    @property
    def why(self) -> Why:
        return why_of_finding(*self)

    def as_dict(self) -> dict[str, Any]:
        """Return the public form, with the keys of `FINDING_KEYS`."""
        (finding, record), why = self, self.why
        return {
            "id": finding.pk,
            "rule": finding.rule_name,
            "severity": finding.severity_word,
            "state": finding.state,
            "url": str(record.url),
            "owner": finding.owner.name if finding.owner else None,
            "opened": format_iso(finding.opened),
            "due": format_iso(finding.due),
            "closed": _iso(finding.closed),
            "reopened": finding.reopened,
            "reason": finding.reason or None,
            "overdue": finding.is_overdue,
            "accepted_until": finding.accepted_until and finding.accepted_until.isoformat(),
            "credential_changed": _iso(finding.credential_changed),
            "title": finding.title,
            "sha256": record.hashes.sha256.hex() if record.hashes.sha256 else None,
            "observation": record.id,
            "why": str(why) or None,
            "evidence": [evidence_as_dict(each) for each in why.evidence[:_EVIDENCE_LISTED]],
            "evidence_count": len(why.evidence),
            "inspected": record.how_inspected,
            "inspection_gap": record.inspection_gap or None,
            "component": finding.component,
        }


def _iso(seconds: int | None) -> str | None:
    return None if seconds is None else format_iso(seconds)


def visible_findings() -> QuerySet[Finding]:
    """Return the findings whose files are not suppressed."""
    return exclude_suppressed(Finding.objects.all())


def exclude_hidden(rows: Rows, column: str = "id") -> Rows:
    """Leave out the rows whose `column` holds the id of a finding that is suppressed.

    Use it to count or sort many findings. It lists the hidden ones first, where `visible_findings`
    looks up the file of each finding that is read.
    """
    hidden, ids = all_hidden(), Finding.objects.values_list("id", flat=True)
    found = set(ids.filter(AnyId(F("host_id"), hidden.hosts)) if hidden.hosts else ())
    if not (rest := hidden._replace(hosts=[])).is_empty:
        files = matching_ids(rest.condition, _MOST_HIDDEN_FILES_LISTED, include_suppressed=True)
        found.update(
            ids.difference(exclude_suppressed(ids))
            if files is None
            else ids.filter(AnyId(F("observation_id"), files))
        )
    return rows.exclude(AnyId(F(column), sorted(found))) if found else rows


def visible_ids(ids: Iterable[int]) -> list[int]:
    chosen = visible_findings().filter(AnyId(F("id"), sorted(set(ids))))
    return list(chosen.order_by("id").values_list("id", flat=True))


def items_of(ids: Iterable[int]) -> list[Item]:
    """Load findings with their rules, owners and files, in the order of the ids."""
    wanted = list(ids)
    rows = Finding.objects.filter(AnyId(F("id"), wanted)).prefetch_related("rule", "owner")
    findings = {finding.pk: finding for finding in (rows if wanted else ())}
    records = load_records({finding.observation_id for finding in findings.values()})
    found = (findings[i] for i in wanted if i in findings)
    return [Item(f, records[f.observation_id]) for f in found if f.observation_id in records]


def all_items(findings: QuerySet[Finding]) -> Iterator[Item]:
    """Yield every one of these findings, loading a batch at a time."""
    ids = list(findings.values_list("id", flat=True))
    for start in range(0, len(ids), _BATCH_SIZE):
        yield from items_of(ids[start : start + _BATCH_SIZE])


def history_of(events: Iterable[FindingEvent]) -> list[tuple[FindingEvent, str | None]]:
    """Pair events with the finding's URL at the time, unless that is suppressed or deleted."""
    events = list(events)
    rows = Observation.objects.filter(id__in={event.observation_id for event in events})
    records = load_records(list(exclude_suppressed(rows, "id").values_list("id", flat=True)))
    urls = {row_id: str(record.url) for row_id, record in records.items()}
    return [(event, urls.get(event.observation_id)) for event in events]
