"""Bringing findings through an upgrade, also from a release that did not store them."""

from typing import Any

from django.db.models import F

from search.backends.database import conditions_met, matching_ids
from search.components import inventory
from search.db.lookups import AnyId
from search.findings import files, reconciler
from search.findings.builtin_rules import is_unchanged
from search.findings.ledger import DEFAULT_DAYS, Kind, Ledger, changing_findings
from search.findings.owners import set_owners
from search.findings.review import load_findings
from search.jobs import queue
from search.models import BuiltInRule, Deadline, Finding, Host, Observation, Rule
from search.models.findings import ENDED, CheckResult, State
from search.query.conditions import NOTHING
from search.query.rules import rule_condition
from search.store.outbox import drain_outbox
from search.values.record import Status

# The migration leaves the old acceptances and checks in a job of this name.
TASK = "adopt-findings"


def is_upgrade_unfinished() -> bool:
    return queue.unfinished(TASK).exists()


def upgrade_findings() -> None:
    """After a migration, bring the findings in line with this release's rules."""
    for severity, days in DEFAULT_DAYS.items():
        Deadline.objects.get_or_create({"days": days}, severity=severity)
    _adopt_old_findings()
    if Observation.objects.exists():
        _keep_findings_raised_by_name()
        reconciler.apply_edits()
    else:
        for rule in reconciler.edited_rules():
            Rule.objects.filter(pk=rule.pk).update(applied_version=rule.version)


def _keep_findings_raised_by_name() -> None:
    """Keep the findings of built-in rules that went by names, and now go by content.

    Nothing has been inspected yet, so no finding may close. One that a new rule describes better
    goes under that rule. Any other stays for as long as its content does.
    """
    shipped = BuiltInRule.objects.in_bulk(field_name="name")
    rules = [
        rule
        for rule in reconciler.edited_rules()
        if rule.is_enabled and rule.name in shipped and is_unchanged(rule, shipped[rule.name])
    ]
    added = [rule for rule in rules if not rule.applied_version]
    for rule in rules:
        if (
            "judged:" in rule.query
            and rule.applied_version
            and "judged:" not in rule.applied_version
        ):
            active = Finding.objects.filter(
                rule=rule, basis=Finding.Basis.RULE, is_closed_by_rule=False
            )
            ids = list(active.exclude(state__in=ENDED).values_list("id", flat=True))
            for batch in reconciler.batched(ids):
                with changing_findings() as ledger:
                    _keep(ledger, load_findings(batch), rule, added)


def _keep(ledger: Ledger, findings: list[Finding], rule: Rule, added: list[Rule]) -> None:
    ids = [finding.observation_id for finding in findings]
    met = conditions_met(ids, {each: rule_condition(each) for each in (rule, *added)})
    taken = set(
        Finding.objects.filter(AnyId(F("observation_id"), ids)).values_list("rule", "observation")
    )
    for finding in findings:
        if rule in (matching := met.get(finding.observation_id, [])):
            continue
        if free := [each for each in matching if (each.pk, finding.observation_id) not in taken]:
            note = f"An upgrade moved it from the rule “{rule.title}” to “{free[0].title}”."
            ledger.change_rule(finding, free[0], note)
        else:
            finding.basis = Finding.Basis.CONTENT
            ledger.touch(finding)


def _adopt_old_findings() -> None:
    """Each finding opens when its file was first seen, and gets its old check and acceptance."""
    with changing_findings() as ledger:
        job = queue.unfinished(TASK).first()
        if job is None:
            return
        checks = {row[0]: row[1:] for row in job.arguments["checks"]}
        for rule in Rule.objects.all():
            accepted = {r[1]: r[2:] for r in job.arguments["acceptances"] if r[0] == rule.pk}
            condition = rule_condition(rule) if rule.is_enabled else NOTHING
            ids = set(matching_ids(condition, include_suppressed=True) or ())
            for batch in reconciler.batched(sorted(ids | accepted.keys())):
                _adopt(ledger, rule, batch, checks, accepted)
                ledger.save()
        job.delete()
        # Nor did the first release know components, some of which its paths and hashes show.
        for subscriber in ("packages", inventory.SUBSCRIBER):
            queue.enqueue_ids(subscriber, list(Host.objects.values_list("id", flat=True)))
    drain_outbox()


def _adopt(
    ledger: Ledger, rule: Rule, ids: list[int], checks: dict[int, Any], accepted: dict[int, Any]
) -> None:
    rows = Observation.objects.filter(AnyId(F("id"), ids)).exclude(status=Status.REPLACED)
    states, findings = files.states_of(ids), []
    for row_id, first_seen, last_seen in rows.values_list("id", "first_seen", "last_seen"):
        file, (result, detail, checked) = states[row_id], checks.get(row_id, ("", "", None))
        # A file that refuses now, and was never read, may never have been exposed.
        if not (file.is_served or result or file.file_id or not file.refusal):
            continue
        ledger.who, ledger.time = "", first_seen
        findings.append(finding := ledger.open(rule, row_id, file.host_id))
        if row_id in accepted:
            who, ledger.time = accepted[row_id]
            ledger.decide(finding, State.ACCEPTED, "", None, who)
        if result:
            ledger.time = checked
            ledger.record_check(finding, CheckResult(result), detail)
        if not file.is_served:
            ledger.time = max(ledger.time, checked if result == CheckResult.FIXED else last_seen)
            _end(ledger, rule, finding, detail if result == CheckResult.FIXED else "")
    set_owners(findings)


def _end(ledger: Ledger, rule: Rule, finding: Finding, detail: str) -> None:
    evidence = f"A check found that {detail}." if detail else "It was last seen at this time."
    if rule.is_about_credentials:
        ledger.set_state(finding, State.REMOVED, Kind.REMOVED, evidence)
    else:
        ledger.set_state(finding, State.FIXED, Kind.FIXED, evidence)
