"""Changing findings. Each change is stored with its event, in one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date
from functools import cached_property
from typing import Any

from search.db import dialect
from search.db.common import Row, update
from search.findings.periods import StateChange, copy_details, periods_of, start_periods
from search.models import Deadline, Finding, FindingEvent, Rule
from search.models.findings import TO_DO, CheckResult, State
from search.models.names import lookup_key
from search.models.rules import Severity
from search.store.outbox import write_transaction
from search.values.text import storable
from search.values.times import DAY_SECONDS, now

Kind = FindingEvent.Kind

DEFAULT_DAYS = {Severity.CRITICAL: 2, Severity.HIGH: 7, Severity.MEDIUM: 30, Severity.LOW: 90}

_COLUMNS = [field.attname for field in Finding._meta.concrete_fields if not field.primary_key]
_EVENT_COLUMNS = [
    *("finding_id", "time", "kind", "who", "note"),
    *("before", "after", "seconds_open", "observation_id"),
]


def seconds_to_fix() -> dict[int, int]:
    """Return the time that there is for a fix, by severity."""
    days = DEFAULT_DAYS | dict(Deadline.objects.values_list("severity", "days"))
    return {int(severity): count * DAY_SECONDS for severity, count in days.items()}


def query_key(rule: Rule) -> int:
    return lookup_key(rule.query.encode())


class Ledger:
    """The changes of one transaction. Get one from `changing_findings`."""

    def __init__(self, who: object, time: int) -> None:
        self.who, self.time = storable(str(who)), time
        self._new: list[Finding] = []
        self._blanks: dict[int, Finding] = {}
        self._changed: dict[int, Finding] = {}
        self._events: list[tuple[Finding, Row]] = []
        self._state_changes: list[StateChange] = []

    @cached_property
    def _seconds_to_fix(self) -> dict[int, int]:
        return seconds_to_fix()

    def open(self, rule: Rule, observation_id: int, host_id: int, note: str = "") -> Finding:
        # An import can open 100,000 findings, and a copy is four times as quick as a new instance.
        if rule.pk not in self._blanks:
            self._blanks[rule.pk] = Finding(rule=rule, state="")
        finding = copy(self._blanks[rule.pk])
        finding.observation_id, finding.host_id, finding.opened = observation_id, host_id, self.time
        self._new.append(finding)
        self._start(finding, rule, Kind.OPENED, note)
        return finding

    def reopen(self, finding: Finding, rule: Rule, note: str) -> None:
        finding.reopened += 1
        finding.credential_changed = None
        if finding.check_result == CheckResult.FIXED:
            finding.check_result, finding.check_detail, finding.checked = "", "", None
        self._start(finding, rule, Kind.REOPENED, note)

    def _start(self, finding: Finding, rule: Rule, kind: Kind, note: str) -> None:
        finding.rule_name, finding.severity = rule.name, rule.severity
        finding.query_key, finding.last_opened = query_key(rule), self.time
        finding.due = self.time + self._seconds_to_fix[rule.severity]
        self.set_state(finding, State.OPEN, kind, note)

    def change_rule(self, finding: Finding, rule: Rule, note: str) -> None:
        """Put a finding under another rule, with its number, its state and its history."""
        finding.rule_id, finding.rule_name, finding.severity = rule.pk, rule.name, rule.severity
        finding.query_key = query_key(rule)
        finding.due = finding.last_opened + self._seconds_to_fix[rule.severity]
        self.note(finding, Kind.MOVED, note)

    def decide(
        self, finding: Finding, state: str, reason: str, until: date | None, who: str | None = None
    ) -> None:
        """Accept or dismiss a finding."""
        before = self._enter(finding, state, reason)
        finding.accepted_until = until
        decision = state.capitalize() + (f" until {until}" if until else "")
        self._log(finding, Kind.DECIDED, f"{decision}: {reason}".rstrip(": "), before, who)

    def set_state(self, finding: Finding, state: State, kind: Kind, reason: str) -> None:
        self._log(finding, kind, reason, self._enter(finding, state, reason))
        finding.is_closed_by_rule = kind in (Kind.CLOSED, Kind.CLEARED)

    def _enter(self, finding: Finding, state: str, reason: str) -> str:
        before, finding.state, finding.reason = finding.state, str(state), reason
        finding.state_changed = self.time
        finding.closed = None if state in TO_DO else self.time
        finding.accepted_until = finding.pattern_id = None
        finding.is_closed_by_rule = False
        return before

    def record_check(self, finding: Finding, result: CheckResult, detail: str) -> None:
        finding.check_result, finding.check_detail = result.value, detail
        finding.checked = self.time
        self.note(finding, Kind.CHECKED, f"{result.label.capitalize()}: {detail}.")

    def note(self, finding: Finding, kind: Kind, text: str) -> None:
        """Add an event that leaves the finding's state as it is."""
        self._log(finding, kind, text, finding.state)

    def _log(
        self, finding: Finding, kind: Kind, note: str, before: str, who: str | None = None
    ) -> None:
        self.touch(finding)
        seconds_open = max(0, self.time - finding.last_opened) if kind == Kind.FIXED else None
        what = (self.time, kind.value, who or self.who, note, before, finding.state)
        self._events.append((finding, (*what, seconds_open, finding.observation_id)))
        if before != finding.state:
            change = StateChange(finding, self.time, kind.value, finding.state, seconds_open)
            self._state_changes.append(change)

    def touch(self, finding: Finding) -> None:
        """Have a finding's fields stored, with no event."""
        if finding.pk:
            self._changed[finding.pk] = finding

    def save(self) -> None:
        # Plain SQL, since an import can open 100,000 findings.
        table = Finding._meta.db_table
        ids: Sequence[int] = dialect().insert(table, _COLUMNS, [_row(f) for f in self._new])
        for finding, finding_id in zip(self._new, ids, strict=True):
            finding.pk = finding_id
        update(table, _COLUMNS, [(*_row(f), f.pk) for f in self._changed.values()])
        events = [(finding.pk, *event) for finding, event in self._events]
        dialect().insert(FindingEvent._meta.db_table, _EVENT_COLUMNS, events)
        start_periods(self._state_changes)
        if self._changed:
            copy_details(periods_of(list(self._changed)), self.time)
        self._new, self._changed, self._events, self._state_changes = [], {}, [], []


def _row(finding: Finding) -> Row:
    values: dict[str, Any] = vars(finding)
    until = finding.accepted_until
    values = values | {"accepted_until": until and until.isoformat(), "basis": int(finding.basis)}
    return tuple(map(values.__getitem__, _COLUMNS))


@contextmanager
def changing_findings(who: object = "", time: int | None = None) -> Iterator[Ledger]:
    """Take the write lock. Read the findings inside, so that nothing is changed twice."""
    with write_transaction():
        ledger = Ledger(who, now() if time is None else time)
        yield ledger
        ledger.save()
