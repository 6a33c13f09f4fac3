"""Applying the decisions that were made by pattern to findings as they open."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.timezone import localdate

from search.backends.database import conditions_met
from search.findings.ledger import Ledger
from search.models import DecisionPattern, Finding
from search.query.conditions import Condition
from search.query.rules import read_rule


def in_force() -> QuerySet[DecisionPattern]:
    return DecisionPattern.objects.exclude(accepted_until__lt=localdate()).order_by("id")


def condition_of(decision: DecisionPattern) -> Condition:
    return read_rule(decision.query)


def apply_patterns(ledger: Ledger, findings: Sequence[Finding]) -> None:
    """Decide each of these open findings by the oldest pattern that covers it."""
    conditions = {decision: condition_of(decision) for decision in in_force()} if findings else {}
    met = conditions_met({finding.observation_id for finding in findings}, conditions)
    for finding in findings:
        for decision in met.get(finding.observation_id, ()):
            if decision.rule_id in (None, finding.rule_id):
                apply(ledger, decision, finding)
                break


def apply(ledger: Ledger, decision: DecisionPattern, finding: Finding) -> None:
    ledger.decide(finding, decision.state, decision.reason, decision.accepted_until, decision.who)
    finding.pattern_id = decision.pk
