"""Adding and deleting the patterns that decide findings, now and in future."""

from search.backends.database import filter_matching
from search.findings import patterns, reconciler
from search.findings.ledger import changing_findings
from search.findings.review import load_findings
from search.models import DecisionPattern, Finding
from search.models.findings import DECIDED, State
from search.store import audit


def add_pattern(new: DecisionPattern) -> tuple[DecisionPattern, int]:
    """Store a pattern, or update the one with its query and rule. Count the findings it decides."""
    given = {name: getattr(new, name) for name in ("state", "reason", "accepted_until")}
    with changing_findings(new.who):
        same = DecisionPattern.objects.filter(query=new.query, rule=new.rule)
        pattern = same.first() or new
        if pattern is new or not same.filter(**given).exists():
            vars(pattern).update(given, who=new.who)
            pattern.save()
            audit.record(new.who, "added", pattern, {k: (None, v) for k, v in given.items() if v})
    findings = Finding.objects.filter(rule=new.rule) if new.rule else Finding.objects.all()
    is_open = filter_matching(findings.filter(state=State.OPEN), patterns.condition_of(pattern))
    outdated = findings.filter(pattern=pattern).exclude(**given)
    count = 0
    for batch in reconciler.batched(
        [i for q in (is_open, outdated) for i in q.values_list("id", flat=True)]
    ):
        with changing_findings(new.who) as ledger:
            for finding in load_findings(batch):
                if finding.state == State.OPEN or finding.pattern_id == pattern.pk:
                    patterns.apply(ledger, pattern, finding)
                    count += 1
    return pattern, count


def remove_pattern(pattern: DecisionPattern, who: object) -> int:
    """Delete a pattern, and reopen what it decided. Return how many findings that was."""
    with changing_findings(who) as ledger:
        findings = list(
            Finding.objects.filter(pattern=pattern, state__in=DECIDED).select_related("rule")
        )
        audit.record(who, "deleted", pattern)
        DecisionPattern.objects.filter(pk=pattern.pk).delete()
        reopened = [finding for finding in findings if finding.rule]
        for finding in reopened:
            assert finding.rule
            ledger.reopen(finding, finding.rule, "The pattern that decided it was deleted.")
        patterns.apply_patterns(ledger, reopened)
    reconciler.review([finding.pk for finding in reopened])
    return len(reopened)
