"""Marking secrets as changed. One mark counts for every file that holds the secret."""

from collections.abc import Collection

from django.db.models import F

from search.db.lookups import AnyId
from search.findings import files
from search.findings.leaks import covered, fix_as_covered, leaks_of
from search.findings.ledger import Kind, Ledger, changing_findings
from search.findings.review import load_findings
from search.findings.services import visible_ids
from search.models import ChangedSecret, Finding, Observation
from search.models.findings import State
from search.results.inspections import HOLDER_PATHS, count_holders, marks_of
from search.store import audit

_BATCH_SIZE = 2000
_FINGERPRINTS_IN_AUDIT_LOG = 50
_UNDONE = "The mark on one of its secrets was undone, so that is still to be changed."


class UnknownSecret(Exception):
    """No file holds the secret, or only suppressed ones do."""

    def __str__(self) -> str:
        return "No file in the index holds a secret with this fingerprint."


def mark_secret(fingerprint: bytes, who: object) -> list[int]:
    """Mark one secret. Return the visible findings that this fixed. Raises `UnknownSecret`."""
    with changing_findings(who) as ledger:
        _require_visible(fingerprint)
        return visible_ids(_mark(ledger, {fingerprint}))


def mark_secrets_of(ledger: Ledger, findings: Collection[Finding]) -> None:
    """Mark the secrets of findings that have just been marked as changed."""
    ledger.save()
    leaks = leaks_of(findings, visible_only=True).values()
    _mark(ledger, {each for leak in leaks for each in leak.fingerprints})


def _mark(ledger: Ledger, fingerprints: set[bytes]) -> list[int]:
    if not (new := sorted(fingerprints - marks_of(fingerprints).keys())):
        return []
    rows = (ChangedSecret(fingerprint=each, who=ledger.who, time=ledger.time) for each in new)
    ChangedSecret.objects.bulk_create(rows)
    _audit(ledger.who, "marked as changed", new)
    removed = [finding for finding in _findings_near(new) if finding.state == State.REMOVED]
    marks = covered(removed)
    for finding in removed:
        if finding.pk in marks:
            fix_as_covered(ledger, finding, marks[finding.pk], finding.reason)
    return list(marks)


def unmark_secret(fingerprint: bytes, who: object) -> list[int]:
    """Undo a mark. Return the visible findings that are to do again. Raises `UnknownSecret`."""
    with changing_findings(who) as ledger:
        _require_visible(fingerprint)
        if not ChangedSecret.objects.filter(fingerprint=fingerprint).delete()[0]:
            return []
        _audit(who, "marked as not changed", [fingerprint])
        marked = [each for each in _findings_near([fingerprint]) if each.credential_changed]
        leaks, undone = leaks_of(marked), []
        for finding in marked:
            if fingerprint in leaks[finding.pk].fingerprints:
                finding.credential_changed = None
                if finding.state == State.FIXED:
                    ledger.set_state(finding, State.REMOVED, Kind.REMOVED, _UNDONE)
                    undone.append(finding.pk)
                else:
                    ledger.note(finding, Kind.COMMENTED, _UNDONE)
        return visible_ids(undone)


def _require_visible(fingerprint: bytes) -> None:
    if not count_holders([fingerprint]):
        raise UnknownSecret


def _findings_near(fingerprints: list[bytes]) -> list[Finding]:
    """Return every finding that has exposed one of these secrets, and maybe some others."""
    holders: dict[int, int] = {}
    for start in range(0, len(fingerprints), _BATCH_SIZE):
        for path in HOLDER_PATHS:
            test = {f"{path}__in": fingerprints[start : start + _BATCH_SIZE]}
            holders.update(Observation.objects.filter(**test).values_list("id", "host"))
    ids = {pk for some in files.findings_at_url(holders).values() for pk in some}
    on_hosts = Finding.objects.filter(AnyId(F("host_id"), sorted(set(holders.values()))))
    ids.update(on_hosts.filter(events__kind=Kind.MOVED).values_list("id", flat=True))
    return load_findings(ids)


def _audit(who: object, verb: str, fingerprints: list[bytes]) -> None:
    listed = ", ".join(each.hex() for each in fingerprints[:_FINGERPRINTS_IN_AUDIT_LOG])
    more = len(fingerprints[_FINGERPRINTS_IN_AUDIT_LOG:])
    subject = f"secret{'s' * (len(fingerprints) > 1)} {listed}{f' and {more:,} more' * bool(more)}"
    audit.record(who, verb, subject)
