"""What a finding has given away: the secrets of every content that its URLs have served."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db.models import F

from search.backends.loading import load_records
from search.backends.suppression import exclude_suppressed
from search.db.lookups import AnyId
from search.findings import files
from search.findings.ledger import Kind, Ledger
from search.models import ChangedSecret, Finding, FindingEvent, Observation
from search.models.findings import State
from search.results.inspections import Mark, marks_of
from search.values.inspection import FULL, Evidence, Label, secrets_among
from search.values.record import Record

_ALL_CHANGED = "Every secret that it exposed has been marked as changed."


class Leak(NamedTuple):
    current: Record
    earlier: list[Record]
    has_unknown_past: bool
    """Whether an earlier content may have held a credential that has no fingerprint.

    That stops mattering once someone has marked this finding itself as changed.
    """

    @property
    def earlier_secrets(self) -> list[Evidence]:
        """Those that the current content does not hold, each once, the latest first."""
        held = {each.fingerprint for each in self.current.evidence}
        found: dict[bytes | None, Evidence] = {}
        for record in reversed(self.earlier):
            for each in secrets_among(record.evidence):
                found.setdefault(each.fingerprint, each)
        return [each for fingerprint, each in found.items() if fingerprint not in held]

    @property
    def fingerprints(self) -> set[bytes]:
        records = (self.current, *self.earlier)
        return {each.fingerprint for r in records for each in r.evidence if each.fingerprint}

    @property
    def obstacle(self) -> str:
        """Why marks on secrets cannot be enough to fix the finding, if they cannot."""
        if cause := _why_not_all_known(self.current):
            return f"its file {cause}"
        if self.has_unknown_past:
            return "not all that its URL served earlier is known"
        return "" if self.fingerprints else "no secret was found in its file"

    def last_mark(self, marks: Mapping[bytes, Mark]) -> Mark | None:
        """Return the latest of its secrets' marks, if they cover all that it gave away."""
        if self.obstacle or not all(each in marks for each in self.fingerprints):
            return None
        return max((marks[each] for each in self.fingerprints), key=lambda mark: mark.time)


def _why_not_all_known(record: Record) -> str:
    if record.size == 0:
        return ""
    if record.how_inspected != FULL:
        return "was not inspected in full"
    if any(not each.fingerprint and each.kind != Label.DATABASE_SCHEMA for each in record.evidence):
        return "holds more than the secrets that are listed"
    return "" if record.is_judged or record.evidence else "is of a kind that was not recognised"


def leaks_of(findings: Collection[Finding], *, visible_only: bool = False) -> dict[int, Leak]:
    """Map findings' ids to their leaks, in a fixed number of queries.

    With `visible_only`, an earlier content that is suppressed is treated as a deleted one is.
    """
    if not findings:
        return {}
    events = FindingEvent.objects.filter(AnyId(F("finding_id"), [f.pk for f in findings]))
    steps = defaultdict(list)
    for finding_id, row_id, kind in events.order_by("id").values_list(
        "finding", "observation_id", "kind"
    ):
        steps[finding_id].append((row_id, kind))
    for finding in findings:
        steps[finding.pk].append((finding.observation_id, ""))
    up_to = files.served_up_to({row_id for some in steps.values() for row_id, _ in some})
    ids = {row_id for some in up_to.values() for row_id in some}
    if visible_only:
        rows = exclude_suppressed(Observation.objects.filter(AnyId(F("id"), sorted(ids))), "id")
        ids = set(rows.values_list("id", flat=True))
    records, leaks = load_records(ids), {}
    for finding in findings:
        served: set[int] = set()
        vouched_for: set[int] = set()
        for row_id, kind in steps[finding.pk]:
            # Pruning takes the oldest first, so an event's own file shows that some are missing.
            served.update(up_to.get(row_id, [row_id]))
            if kind == Kind.CHANGED:
                vouched_for = set(served)
        if current := records.get(finding.observation_id):
            earlier = sorted(served - {current.id})
            is_unknown = any(
                row_id not in records or _why_not_all_known(records[row_id])
                for row_id in earlier
                if row_id not in vouched_for
            )
            known = [records[row_id] for row_id in earlier if row_id in records]
            leaks[finding.pk] = Leak(current, known, is_unknown)
    return leaks


def covered(findings: Collection[Finding]) -> dict[int, Mark]:
    """Map those findings all of whose secrets are marked as changed to their latest marks."""
    if not (findings and ChangedSecret.objects.exists()):
        return {}
    leaks = leaks_of(findings)
    marks = marks_of(each for leak in leaks.values() for each in leak.fingerprints)
    return {pk: mark for pk, leak in leaks.items() if (mark := leak.last_mark(marks))}


def fix_as_covered(ledger: Ledger, finding: Finding, mark: Mark, evidence: str) -> None:
    """Fix a finding whose file is gone. Its event names no other file, which may be suppressed."""
    finding.credential_changed = mark.time
    ledger.set_state(finding, State.FIXED, Kind.FIXED, f"{evidence} {_ALL_CHANGED}")
