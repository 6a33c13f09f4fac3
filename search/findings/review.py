"""The rules by which a finding opens, moves, ends and reopens, applied to one batch."""

from collections.abc import Collection, Iterable

from django.db.models import F
from django.utils.timezone import localdate

from search.backends.database import conditions_met
from search.db.lookups import AnyId
from search.findings import files
from search.findings.component_review import ComponentReview
from search.findings.files import FileState
from search.findings.leaks import fix_as_covered
from search.findings.ledger import Kind, Ledger, query_key
from search.findings.owners import set_owners
from search.findings.patterns import apply_patterns
from search.findings.verdicts import Verdicts
from search.models import Finding, Rule, ScanChange
from search.models.findings import DECIDED, ENDED, State
from search.query.rules import rule_condition
from search.values.record import Refusal, Status

Basis = Finding.Basis

_HOW_IT_WENT = {
    Refusal.MISSING: "Its URL answers that there is no such file.",
    Refusal.DENIED: "Its URL refuses it, and nothing lists it.",
    Refusal.LISTED: "It is still listed, but its URL refuses it.",
    None: "An import or a curator marked it as gone. Its URL was not asked.",
}


def load_findings(ids: Iterable[int]) -> list[Finding]:
    return list(Finding.objects.filter(AnyId(F("id"), sorted(ids))).order_by("id"))


class Review:
    """Compares some findings with the index, and opens those that some observations lack."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._rules = {rule.pk: rule for rule in Rule.objects.all()}
        self._opened: list[Finding] = []
        self._placed: list[Finding] = []

    def run(self, finding_ids: Collection[int], observation_ids: Collection[int] = ()) -> None:
        at_new = files.findings_at_url(observation_ids)
        findings = load_findings({*finding_ids, *(i for ids in at_new.values() for i in ids)})
        of_components = [finding for finding in findings if finding.basis == Basis.COMPONENT]
        if hosts := {finding.host_id for finding in of_components if finding.pk in finding_ids}:
            ComponentReview(self._ledger, hosts).run()
            self._ledger.save()
        findings = [finding for finding in findings if finding.basis != Basis.COMPONENT]
        self._look_up(findings, observation_ids)
        # Where two findings could take one URL, an active one comes first.
        for finding in sorted(findings, key=lambda finding: finding.state in ENDED):
            self._review(finding)
            if finding.state == State.REMOVED and (mark := self._verdicts.covered.get(finding.pk)):
                fix_as_covered(self._ledger, finding, mark, finding.reason)
        for file in files.states_of(observation_ids).values():
            for rule_id in self._matches.get(file.id, ()) if file.is_served else ():
                if (rule_id, file.id) not in self._holders:
                    self._open(self._rules[rule_id], file, Basis.RULE)
        set_owners(self._placed)
        apply_patterns(self._ledger, self._opened)

    def _look_up(self, findings: list[Finding], observation_ids: Collection[int]) -> None:
        known = {finding.observation_id for finding in findings}
        self._before, self._current = files.states_of(known), files.current_at_url(known)
        self._copies = files.served_copies([f for f in self._before.values() if not f.is_served])
        served = {file.id for file in self._current.values() if file.is_served}
        served |= {copy.id for copies in self._copies.values() for copy in copies}
        enabled = {
            key: rule_condition(rule) for key, rule in self._rules.items() if rule.is_enabled
        }
        self._matches = conditions_met({*known, *served, *observation_ids}, enabled)
        self._verdicts = Verdicts(findings, self._rules, known | served)

        # The finding that stands for each served file under each rule.
        self._holders: dict[tuple[int | None, int], int | None] = {}
        at_url = files.findings_at_url(served)
        there = {f.pk: f for f in load_findings(i for ids in at_url.values() for i in ids)}
        pairs = [(there[i], file_id) for file_id, ids in at_url.items() for i in ids]
        for other, file_id in sorted(pairs, key=lambda pair: pair[0].state in ENDED):
            if other.state not in ENDED or self._is_match(other, file_id):
                self._holders.setdefault((other.rule_id, file_id), other.pk)

        changes = ScanChange.objects.filter(AnyId(F("observation_id"), sorted(known - served)))
        went = changes.filter(kind__in=[ScanChange.Kind.GONE, ScanChange.Kind.REFUSED])
        self._scans = {
            row_id: (scan_id, time)
            for row_id, scan_id, time in went.order_by("id").values_list(
                "observation", "scan", "scan__updated"
            )
        }

    def _is_match(self, finding: Finding, observation_id: int) -> bool:
        return finding.rule_id in self._matches.get(observation_id, ())

    def _review(self, finding: Finding) -> None:
        rule, before = self._rules.get(finding.rule_id or 0), self._before[finding.observation_id]
        current = self._current.get(before.id)
        served = current if current and current.is_served else None
        is_same = served is not None and served.has_content_of(before)

        if rule and served and not is_same and finding.state not in ENDED:
            self._keep_if_unseen(finding, rule, served)

        if rule is None or not rule.is_enabled:
            self._close_with_rule(finding, "disabled" if rule else "deleted")
        elif served and self._still_counts(finding, rule, served, is_same):
            if self._holders.get((rule.pk, served.id), finding.pk) == finding.pk:
                self._hold(finding, rule, served, is_same)
                self._raise_what_was_left(finding, rule, before)
            elif finding.state == State.OPEN:
                self._end(finding, rule, "Another finding has taken over its URL.", is_gone=False)
        elif served and finding.basis == Basis.RULE and finding.query_key != query_key(rule):
            self._close_with_rule(finding, "edited, and no longer matches it")
        elif served and finding.basis == Basis.UNSEEN:
            finding.basis = Basis.RULE
            self._ledger.touch(finding)
            self._end(finding, rule, self._evidence(finding, before, current), is_gone=True)
        elif served and is_same:
            if not self._is_decided(finding):
                self._end_unchanged(finding, rule, served)
        elif self._may_follow(finding) and (copy := self._free_copy(finding, before)):
            finding.basis = Basis.HAND if finding.basis == Basis.HAND else Basis.CONTENT
            self._hold(finding, rule, copy, is_same=True, has_moved=True)
        elif served and (worse := self._worse_rules(rule, served)):
            if finding.state in (State.OPEN, State.ACCEPTED):
                found = self._verdicts.what_was_found(served.id, worse)
                reason = f"{found} The file has changed for the worse, so that is not a fix."
                self._ledger.set_state(finding, State.DISMISSED, Kind.CLEARED, reason)
        else:
            self._end(finding, rule, self._evidence(finding, before, current), is_gone=True)

    def _worse_rules(self, rule: Rule, served: FileState) -> list[Rule]:
        """Return the more severe rules that an inspection has moved a URL's new content to."""
        others = (self._rules[key] for key in self._matches.get(served.id, ()))
        worse = [other for other in others if other.severity > rule.severity]
        # A credential that was served earlier is still to be changed.
        if not worse or rule.is_about_credentials:
            return []
        return worse if self._verdicts.is_cleared(rule, served.id) else []

    def _keep_if_unseen(self, finding: Finding, rule: Rule, served: FileState) -> None:
        """A file that was raised for its content is not fixed by an edit that nobody has read."""
        is_left = finding.basis != Basis.HAND and not self._is_match(finding, served.id)
        verdicts = self._verdicts
        if is_left and verdicts.rests_on_content(rule, finding) and verdicts.is_unread(served.id):
            finding.basis = Basis.UNSEEN

    def _still_counts(self, finding: Finding, rule: Rule, served: FileState, is_same: bool) -> bool:
        if self._is_match(finding, served.id):
            return True
        if finding.basis == Basis.HAND:
            return is_same or served.size != 0
        if finding.basis == Basis.UNSEEN:
            return self._verdicts.is_unread(served.id)
        is_copy = finding.basis == Basis.CONTENT and is_same
        return is_copy and not self._verdicts.is_harmless_copy(rule, served.id)

    def _is_decided(self, finding: Finding) -> bool:
        """Whether someone's decision on it is still in force."""
        has_expired = finding.accepted_until is not None and finding.accepted_until < localdate()
        return finding.state in DECIDED and not (finding.is_closed_by_rule or has_expired)

    def _may_follow(self, finding: Finding) -> bool:
        if finding.state in ENDED or finding.is_closed_by_rule:
            # The rule may have been edited since, and no longer care for that content.
            return finding.basis != Basis.RULE or self._is_match(finding, finding.observation_id)
        return True

    def _copies_of(self, file: FileState) -> list[FileState]:
        return self._copies[file.host_id, file.file_id or 0]

    def _free_copy(self, finding: Finding, file: FileState) -> FileState | None:
        """Return another URL on the host that serves the content, and has no finding for it."""
        free = (c for c in self._copies_of(file) if (finding.rule_id, c.id) not in self._holders)
        return min(free, key=lambda copy: not self._is_match(finding, copy.id), default=None)

    def _hold(
        self, finding: Finding, rule: Rule, file: FileState, is_same: bool, has_moved: bool = False
    ) -> None:
        """Tie a finding to a file that is served, and reopen it unless a decision covers that."""
        ledger, was = self._ledger, (finding.observation_id, finding.basis, finding.query_key)
        self._holders[rule.pk, file.id] = finding.pk
        if finding.basis != Basis.HAND and self._is_match(finding, file.id):
            finding.basis = Basis.RULE
        finding.observation_id, finding.query_key = file.id, query_key(rule)
        if was != (file.id, finding.basis, finding.query_key):
            ledger.touch(finding)
        if has_moved or finding.host_id != file.host_id:
            finding.host_id = file.host_id
            finding.check_result, finding.check_detail, finding.checked = "", "", None
            ledger.note(finding, Kind.MOVED, "The same content is now served at another URL.")
            self._placed.append(finding)
        if not is_same:
            finding.credential_changed = None
        if cause := self._why_reopen(finding, rule, is_same):
            ledger.reopen(finding, rule, cause)
            self._opened.append(finding)
            self._placed.append(finding)

    def _why_reopen(self, finding: Finding, rule: Rule, is_same: bool) -> str:
        if finding.state in ENDED:
            return "The file is served again." if is_same else "The URL serves such a file again."
        if finding.is_closed_by_rule:
            return "Its rule applies to it again."
        if finding.state == State.OPEN:
            return ""
        if not self._is_decided(finding):
            return f"Its acceptance ended on {finding.accepted_until}."
        # A log may grow, but other credentials are another risk. So is any change to a file that
        # was accepted with no end date.
        is_open_ended = finding.state == State.ACCEPTED and finding.accepted_until is None
        if is_same or finding.pattern_id or not (rule.is_about_credentials or is_open_ended):
            return ""
        return f"Its content has changed since it was {finding.state}."

    def _raise_what_was_left(self, finding: Finding, rule: Rule, before: FileState) -> None:
        """New content keeps the finding at its URL, so old content elsewhere needs its own."""
        if finding.state == State.OPEN and finding.observation_id != before.id:
            is_tracked = any((rule.pk, c.id) in self._holders for c in self._copies_of(before))
            if not is_tracked and (copy := self._free_copy(finding, before)):
                basis = Basis.RULE if self._is_match(finding, copy.id) else Basis.CONTENT
                self._open(
                    rule, copy, basis, f"It has the earlier content of finding {finding.pk}."
                )

    def _open(self, rule: Rule, file: FileState, basis: Basis, note: str = "") -> None:
        finding = self._ledger.open(rule, file.id, file.host_id, note)
        finding.basis, self._holders[rule.pk, file.id] = basis, None
        self._opened.append(finding)
        self._placed.append(finding)

    def _close_with_rule(self, finding: Finding, how: str) -> None:
        # A decision stays, in case the rule applies again. So does a credential to change.
        if not (finding.state in ENDED or finding.is_closed_by_rule or self._is_decided(finding)):
            reason = f"Its rule was {how}. That is not a fix."
            self._ledger.set_state(finding, State.DISMISSED, Kind.CLOSED, reason)

    def _end(self, finding: Finding, rule: Rule, evidence: str, *, is_gone: bool) -> None:
        if finding.state not in (State.OPEN, State.ACCEPTED):
            return
        if not (is_gone and rule.is_about_credentials) or finding.credential_changed:
            self._ledger.set_state(finding, State.FIXED, Kind.FIXED, evidence)
        elif mark := self._verdicts.covered.get(finding.pk):
            fix_as_covered(self._ledger, finding, mark, evidence)
        else:
            self._ledger.set_state(finding, State.REMOVED, Kind.REMOVED, evidence)

    def _end_unchanged(self, finding: Finding, rule: Rule, file: FileState) -> None:
        """End a finding whose file is as it was, but no longer matches."""
        if finding.state not in (State.OPEN, State.ACCEPTED):
            return
        if finding.basis == Basis.RULE and not self._verdicts.is_cleared(rule, file.id):
            self._end(finding, rule, "It no longer matches the rule.", is_gone=False)
            return
        finding.basis = Basis.RULE
        others = [self._rules[key] for key in self._matches.get(file.id, ())]
        found = self._verdicts.what_was_found(file.id, others)
        # A finding under another rule about credentials answers for the URL's past as well.
        is_passed_on = any(other.is_about_credentials for other in others)
        if (
            rule.is_about_credentials
            and not is_passed_on
            and self._verdicts.has_past_to_change(finding)
        ):
            past = "What its URL served earlier is gone, but may have held credentials."
            self._ledger.set_state(finding, State.REMOVED, Kind.REMOVED, f"{found} {past}")
        else:
            reason = f"{found} The file has not changed, so that is not a fix."
            self._ledger.set_state(finding, State.DISMISSED, Kind.CLEARED, reason)

    def _evidence(self, finding: Finding, before: FileState, current: FileState | None) -> str:
        if current is None or (current.status == Status.PRESENT and current.is_served):
            evidence = "Its URL now has other content, which the rule does not match."
        else:
            evidence = _HOW_IT_WENT[Refusal(current.refusal) if current.refusal else None]
        scan_id, time = self._scans.get(before.id, (None, 0))
        if scan_id and time >= finding.last_opened:
            evidence += f" Scan {scan_id} saw that."
        if self._copies_of(before):
            evidence += " The same content is still served at a URL that has its own finding."
        return evidence
