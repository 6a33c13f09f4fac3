"""What inspections, and marks on secrets, mean for the findings of one review."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from django.db.models import F

from search.backends.database import conditions_met
from search.backends.loading import load_records
from search.db.lookups import AnyId
from search.findings.leaks import Leak, covered, leaks_of
from search.models import Finding, Observation, Rule
from search.models.findings import INSPECTION_FOUND, State
from search.query.rules import rule_condition
from search.results.grounds import grounds_of
from search.results.inspections import Mark, marks_of
from search.values.inspection import FULL, Label
from search.values.record import Record


class Verdicts:
    """Each thing is loaded for the whole batch, when a finding first needs it."""

    def __init__(
        self,
        findings: Sequence[Finding],
        rules: Mapping[int, Rule],
        observation_ids: Collection[int],
    ) -> None:
        self._findings, self._rules, self._observation_ids = findings, rules, observation_ids
        credential_rules = {key for key, rule in rules.items() if rule.is_about_credentials}
        self._about_credentials = [
            finding
            for finding in findings
            if finding.rule_id in credential_rules and finding.state != State.FIXED
        ]

    @cached_property
    def _records(self) -> dict[int, Record]:
        return load_records(self._observation_ids)

    @cached_property
    def covered(self) -> dict[int, Mark]:
        """The latest mark of each finding whose secrets are all marked as changed."""
        return covered(self._about_credentials)

    @cached_property
    def _leaks(self) -> dict[int, Leak]:
        return leaks_of(self._about_credentials)

    @cached_property
    def _marks(self) -> dict[bytes, Mark]:
        return marks_of(each for leak in self._leaks.values() for each in leak.fingerprints)

    @cached_property
    def _matched_contents(self) -> set[tuple[int, bytes]]:
        """For the findings of copies: each rule and SHA256 that match at some URL."""
        ids = [f.observation_id for f in self._findings if f.basis == Finding.Basis.CONTENT]
        contents = Observation.objects.filter(AnyId(F("id"), ids)).values("file")
        hashes = dict(
            Observation.objects.filter(file__in=contents).values_list("id", "file__sha256")
        )
        rules = {key: rule_condition(rule) for key, rule in self._rules.items() if rule.is_enabled}
        met = conditions_met(hashes, rules)
        return {(key, bytes(hashes[row_id] or b"")) for row_id in met for key in met[row_id]}

    def is_cleared(self, rule: Rule, observation_id: int) -> bool:
        """Whether an inspection is why the rule no longer matches a file that has not changed."""
        if not grounds_of(rule.query).uses_inspection:
            return False
        record = self._records[observation_id]
        return bool(record.how_inspected) and not record.packages

    def is_harmless_copy(self, rule: Rule, observation_id: int) -> bool:
        """Whether a file was raised for the name of another, whose content has been cleared."""
        grounds = grounds_of(rule.query)
        if not grounds.falls_back_on_name:
            return False
        record = self._records[observation_id]
        if not record.is_judged or any(map(grounds.rest_on, record.evidence)):
            return False
        return (rule.pk, record.hashes.sha256) not in self._matched_contents

    def what_was_found(self, observation_id: int, other_rules: Sequence[Rule]) -> str:
        record = self._records[observation_id]
        has_more = any(each.kind != Label.DATABASE_SCHEMA for each in record.evidence)
        found = "nothing in it that this rule reports"
        found = "no secret or data in it" if record.is_judged and not has_more else found
        titles = ", ".join(f"“{rule.title}” ({rule.severity_word})" for rule in other_rules)
        return f"{INSPECTION_FOUND} {found}." + f" It is reported as {titles}." * bool(titles)

    def has_past_to_change(self, finding: Finding) -> bool:
        """Whether what its URL served earlier may have held a credential that still works."""
        if finding.credential_changed or not (leak := self._leaks.get(finding.pk)):
            return False
        is_left = any(each.fingerprint not in self._marks for each in leak.earlier_secrets)
        return is_left or leak.has_unknown_past

    def rests_on_content(self, rule: Rule, finding: Finding) -> bool:
        """Whether an inspection found what the rule reports in the finding's file."""
        if not (grounds := grounds_of(rule.query)).wanted:
            return False
        return any(map(grounds.rest_on, self._records[finding.observation_id].evidence))

    def is_unread(self, observation_id: int) -> bool:
        record = self._records[observation_id]
        return record.inspected != FULL and record.size != 0
