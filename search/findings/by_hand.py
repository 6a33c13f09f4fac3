"""Raising or accepting one file under one rule, whether or not it has a finding yet."""

from datetime import date

from search.backends.database import conditions_met
from search.findings import files
from search.findings.decisions import Action, Decision, Outcome, accept_or_dismiss
from search.findings.ledger import Ledger, changing_findings
from search.findings.owners import set_owners
from search.findings.review import Review, load_findings
from search.models import Finding, Observation, Rule
from search.models.findings import ENDED, State
from search.query.rules import rule_condition
from search.store import audit


class FileChanged(Exception):
    """The file is no longer as the person who decides saw it."""

    def __str__(self) -> str:
        return "Nothing was done: that file has changed or gone since. Look at it again."


def accept_file(
    rule: Rule, file: Observation, reason: str, until: date | None, who: object
) -> None:
    """Accept a rule's finding on one file. Raises `FileChanged`."""
    with changing_findings(who) as ledger:
        finding = _finding_for(ledger, rule, file, "")
        decision = Decision(Action.ACCEPT, reason, until)
        if finding.state in ENDED:
            ledger.reopen(finding, rule, "")
        # A script that gives no reason must not erase one that someone gave.
        says_more = finding.state != State.ACCEPTED or reason or until
        if says_more and accept_or_dismiss(ledger, finding, rule, decision) == Outcome.DONE:
            _audit_file(who, "accepted", rule, file, reason)


def raise_file(rule: Rule, file: Observation, reason: str, who: object) -> Finding:
    """Have a rule report one file, whether or not it matches. Raises `FileChanged`."""
    with changing_findings(who) as ledger:
        finding = _finding_for(ledger, rule, file, reason or "Raised by hand.")
        is_new = finding.pk is None
        if finding.state != State.OPEN or is_new:
            if not conditions_met([file.pk], {rule: rule_condition(rule)}):
                finding.basis = Finding.Basis.HAND
            if not is_new:
                ledger.reopen(finding, rule, reason)
            _audit_file(who, "raised" if is_new else "raised again", rule, file, reason)
    return finding


def _finding_for(ledger: Ledger, rule: Rule, file: Observation, note: str) -> Finding:
    """Return the rule's finding at a file's URL, opening one if there is none."""
    state = files.states_of([file.pk]).get(file.pk)
    if not (state and state.is_served):
        raise FileChanged
    who, ledger.who = ledger.who, ""
    Review(ledger).run([], [file.pk])
    ledger.save()
    ledger.who = who
    there = load_findings(files.findings_at_url([file.pk])[file.pk])
    ours = [finding for finding in there if finding.rule_id == rule.pk]
    # Several components in one file may each have a finding.
    finding = min(ours, key=lambda f: (f.state in ENDED, f.state != State.OPEN), default=None)
    finding = finding or ledger.open(rule, file.pk, file.host_id, note)
    finding.observation_id = file.pk
    set_owners([finding])
    return finding


def _audit_file(who: object, verb: str, rule: Rule, file: Observation, reason: str) -> None:
    changes = {"reason": (None, reason)} if reason else {}
    audit.record(who, verb, f"finding {rule.name} at {file}", changes)
