"""What people do to findings. Doing the same thing twice changes nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum, auto
from typing import NamedTuple

from django.db.models import F, Max

from search.db.lookups import AnyId
from search.findings import files, reconciler
from search.findings.ledger import Kind, Ledger, changing_findings
from search.findings.owners import set_owners
from search.findings.review import Review, load_findings
from search.findings.secret_marks import mark_secrets_of
from search.models import Finding, FindingEvent, Observation, Owner, Rule
from search.models.findings import ENDED, State
from search.store import audit

_IDS_IN_AUDIT_LOG = 50
_HARMLESS_EVENTS = (Kind.CHECKED, Kind.COMMENTED, Kind.ASSIGNED)


class Action(StrEnum):
    ACCEPT = auto()
    DISMISS = auto()
    REOPEN = auto()
    CHANGED = auto()
    """Mark the credentials as changed."""
    ASSIGN = auto()
    COMMENT = auto()


class Outcome(StrEnum):
    DONE = auto()
    UNCHANGED = auto()
    STALE = auto()
    NOT_APPLICABLE = auto()


class Snapshot(NamedTuple):
    """The last ids when a page was drawn. Its reader knows nothing of what came later."""

    observation_id: int
    event_id: int

    @classmethod
    def take(cls) -> "Snapshot":
        models = (Observation, FindingEvent)
        return cls(*(model.objects.aggregate(last=Max("id"))["last"] or 0 for model in models))

    def __str__(self) -> str:
        return f"{self.observation_id}-{self.event_id}"


@dataclass(frozen=True)
class Decision:
    action: Action
    reason: str = ""
    until: date | None = None
    owner: Owner | None = None
    """For `ASSIGN`. None gives the finding back to its target's owner."""
    snapshot: Snapshot | None = None


def decide(
    ids: list[int],
    decision: Decision,
    who: object,
    progress: Callable[[int], None] = lambda done: None,
) -> Counter[Outcome]:
    """Apply a decision to some findings, a batch at a time. Count what became of them."""
    outcomes: Counter[Outcome] = Counter()
    for batch in reconciler.batched(ids):
        progress(outcomes.total())
        with changing_findings(who) as ledger:
            results = decide_batch(ledger, load_findings(batch), decision)
            done = [pk for pk, outcome in results.items() if outcome == Outcome.DONE]
            if done:
                _audit(who, decision, done)
            if decision.action == Action.REOPEN:
                # A file may have gone while its finding was dismissed.
                ledger.save()
                ledger.who = ""
                Review(ledger).run(done)
        outcomes.update(results.get(pk, Outcome.STALE) for pk in batch)
    return outcomes


def summary_of(outcomes: Counter[Outcome]) -> str:
    labels = {
        Outcome.UNCHANGED: "Already so",
        Outcome.STALE: "Left alone, since they have changed after you saw them",
        Outcome.NOT_APPLICABLE: "Left alone, since this does not apply to their state or rule",
    }
    others = (f"{label}: {outcomes[kind]:,}." for kind, label in labels.items() if outcomes[kind])
    return " ".join([f"Findings changed: {outcomes[Outcome.DONE]:,}.", *others])


def decide_batch(ledger: Ledger, findings: list[Finding], decision: Decision) -> dict[int, Outcome]:
    rules = Rule.objects.in_bulk()
    stale = (
        set() if decision.action in (Action.ASSIGN, Action.COMMENT) else _stale(findings, decision)
    )
    if decision.action == Action.ASSIGN:
        return _assign(ledger, findings, decision.owner)
    results = {}
    for finding in findings:
        rule = rules.get(finding.rule_id)
        if finding.pk not in stale:
            results[finding.pk] = _ACTIONS[decision.action](ledger, finding, rule, decision)
    if decision.action == Action.CHANGED:
        mark_secrets_of(ledger, [f for f in findings if results.get(f.pk) == Outcome.DONE])
    return results


def _stale(findings: list[Finding], decision: Decision) -> set[int]:
    """Return the findings whose files have changed, even if the reconciler has yet to see it."""
    states = files.states_of([finding.observation_id for finding in findings])
    stale = {
        f.pk for f in findings if f.state == State.OPEN and not states[f.observation_id].is_served
    }
    if snapshot := decision.snapshot:
        stale |= {f.pk for f in findings if f.observation_id > snapshot.observation_id}
        later = FindingEvent.objects.filter(id__gt=snapshot.event_id, who="")
        later = later.filter(AnyId(F("finding_id"), [finding.pk for finding in findings]))
        stale |= set(later.exclude(kind__in=_HARMLESS_EVENTS).values_list("finding", flat=True))
    return stale


def accept_or_dismiss(
    ledger: Ledger, finding: Finding, rule: Rule | None, decision: Decision
) -> Outcome:
    state = State.ACCEPTED if decision.action == Action.ACCEPT else State.DISMISSED
    until = decision.until if state == State.ACCEPTED else None
    if (finding.state, finding.reason, finding.accepted_until) == (state, decision.reason, until):
        return Outcome.UNCHANGED
    if finding.state == State.FIXED or (finding.state, state) == (State.REMOVED, State.ACCEPTED):
        return Outcome.NOT_APPLICABLE
    ledger.decide(finding, state, decision.reason, until)
    return Outcome.DONE


def _reopen(ledger: Ledger, finding: Finding, rule: Rule | None, decision: Decision) -> Outcome:
    if finding.state == State.OPEN:
        return Outcome.UNCHANGED
    if finding.state in ENDED or finding.is_closed_by_rule or not (rule and rule.is_enabled):
        return Outcome.NOT_APPLICABLE
    ledger.reopen(finding, rule, decision.reason)
    return Outcome.DONE


def _mark_changed(
    ledger: Ledger, finding: Finding, rule: Rule | None, decision: Decision
) -> Outcome:
    if finding.credential_changed:
        return Outcome.UNCHANGED
    is_exposed = finding.state in (State.OPEN, State.ACCEPTED)
    if not (finding.state == State.REMOVED or (is_exposed and rule and rule.is_about_credentials)):
        return Outcome.NOT_APPLICABLE
    finding.credential_changed = ledger.time
    ledger.note(finding, Kind.CHANGED, decision.reason)
    if finding.state == State.REMOVED:
        evidence = f"{finding.reason} Its credentials were marked as changed."
        ledger.set_state(finding, State.FIXED, Kind.FIXED, evidence)
    return Outcome.DONE


def _comment(ledger: Ledger, finding: Finding, rule: Rule | None, decision: Decision) -> Outcome:
    last = finding.events.order_by("-id").values_list("kind", "who", "note").first()
    if last == (Kind.COMMENTED, ledger.who, decision.reason):
        return Outcome.UNCHANGED
    ledger.note(finding, Kind.COMMENTED, decision.reason)
    return Outcome.DONE


_ACTIONS = {
    Action.ACCEPT: accept_or_dismiss,
    Action.DISMISS: accept_or_dismiss,
    Action.REOPEN: _reopen,
    Action.CHANGED: _mark_changed,
    Action.COMMENT: _comment,
}


def _assign(ledger: Ledger, findings: list[Finding], owner: Owner | None) -> dict[int, Outcome]:
    before = {finding.pk: (finding.owner_id, finding.owner_is_assigned) for finding in findings}
    for finding in findings:
        finding.owner_id, finding.owner_is_assigned = owner.pk if owner else None, bool(owner)
    set_owners(findings)
    results = dict.fromkeys(before, Outcome.UNCHANGED)
    for finding in findings:
        if before[finding.pk] != (finding.owner_id, finding.owner_is_assigned):
            ledger.note(finding, Kind.ASSIGNED, f"To {owner or 'the owner of its target'}.")
            results[finding.pk] = Outcome.DONE
    return results


def _audit(who: object, decision: Decision, ids: list[int]) -> None:
    verb = {
        Action.ACCEPT: "accepted",
        Action.DISMISS: "dismissed",
        Action.REOPEN: "raised again",
        Action.CHANGED: "marked as changed",
        Action.ASSIGN: "assigned",
        Action.COMMENT: "commented on",
    }[decision.action]
    more = f" and {len(ids) - _IDS_IN_AUDIT_LOG:,} more" * (len(ids) > _IDS_IN_AUDIT_LOG)
    subject = f"finding{'s' * (len(ids) > 1)} {', '.join(map(str, ids[:_IDS_IN_AUDIT_LOG]))}{more}"
    given = {"reason": decision.reason, "until": decision.until, "owner": decision.owner}
    audit.record(
        who, verb, subject, {name: (None, value) for name, value in given.items() if value}
    )
