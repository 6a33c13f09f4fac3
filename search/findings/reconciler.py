"""Keeping findings in step with the index and the rules. Nothing else opens or ends one.

It first looks for differences without the write lock, and then reviews only those under it, in
batches. A write that comes in between queues its own job, and a batch that is repeated changes
nothing, so a killed worker neither loses nor doubles an event.
"""

from collections.abc import Collection, Iterator
from contextlib import nullcontext

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.utils.timezone import localdate

from search.backends.database import conditions_met, matching_ids
from search.components import inventory, matching
from search.db import dialect
from search.db.lookups import AnyId
from search.findings.component_review import ComponentReview
from search.findings.leaks import covered
from search.findings.ledger import changing_findings, query_key, seconds_to_fix
from search.findings.periods import copy_details
from search.findings.review import Review, load_findings
from search.jobs import queue
from search.models import (
    ChangedSecret,
    ComponentCopy,
    Finding,
    FindingPeriod,
    Host,
    Observation,
    Rule,
)
from search.models.findings import ENDED, FOLLOW_FILES_TASK, TO_DO, State
from search.query.conditions import (
    IS_PRESENT,
    IS_REFUSED,
    Attribute,
    InIds,
    Not,
    all_of,
)
from search.query.rules import is_steady, rule_condition
from search.store.outbox import drain_outbox, notify, write_transaction
from search.values.inspection import FULL
from search.values.record import Status
from search.values.times import now

SUBSCRIBER = FOLLOW_FILES_TASK
COMPONENTS_SUBSCRIBER = "component-findings"
BATCH_SIZE = 4000
_HOSTS_IN_A_BATCH = 50
# Up to this many files, testing each against all rules is quicker than a search for each rule.
_FEW_FILES = 2000
_OUTDATED = "outdated: "
_OF_COMPONENTS = Finding.objects.filter(basis=Finding.Basis.COMPONENT)
_IS_SERVED = all_of([IS_PRESENT, Not(IS_REFUSED)])


def reconcile_hosts(host_ids: Collection[int]) -> None:
    """The outbox subscriber, for hosts whose files have changed."""
    _reconcile(list(Rule.objects.filter(is_enabled=True)), sorted(host_ids))


def reconcile_components(host_ids: Collection[int] | None) -> None:
    """The outbox subscriber, for hosts whose components have changed. None stands for all."""
    concerned: set[int] = set()
    for rows in (ComponentCopy.objects.filter(component__severity__gt=0), _OF_COMPONENTS.all()):
        on_hosts = [] if host_ids is None else [AnyId(F("host_id"), sorted(host_ids))]
        concerned.update(rows.filter(*on_hosts).values_list("host", flat=True).distinct())
    for batch in batched(sorted(concerned), _HOSTS_IN_A_BATCH):
        with changing_findings() as ledger:
            ComponentReview(ledger, batch).run()


def reconcile_rule(rule: Rule) -> None:
    """Bring one rule's findings up to date on all hosts."""
    with write_transaction():
        findings = Finding.objects.filter(rule=rule)
        findings.exclude(rule_name=rule.name).update(rule_name=rule.name)
        unfixed = findings.exclude(state=State.FIXED).exclude(severity=rule.severity)
        due = F("last_opened") + seconds_to_fix()[rule.severity]
        if unfixed.update(severity=rule.severity, due=due):
            copy_details(FindingPeriod.objects.filter(finding__rule=rule), now())
    _reconcile([rule], None)
    if rule.advisory_level:
        reconcile_components(None)
    Rule.objects.filter(pk=rule.pk).update(applied_version=rule.version)


def edited_rules() -> list[Rule]:
    return [rule for rule in Rule.objects.all() if rule.version != rule.applied_version]


def _mark_edited_rules() -> None:
    """Findings are about to follow these edits in part, so undoing one must count as an edit."""
    for rule in edited_rules():
        if rule.applied_version and not rule.applied_version.startswith(_OUTDATED):
            same = Rule.objects.filter(pk=rule.pk, applied_version=rule.applied_version)
            same.update(applied_version=_OUTDATED + rule.applied_version)


def lapsed_findings() -> QuerySet[Finding]:
    """Return the findings whose acceptance has ended, or whose rule has been deleted."""
    has_expired = Q(state=State.ACCEPTED, accepted_until__lt=localdate())
    return Finding.objects.filter(has_expired | Q(state=State.OPEN, rule=None))


def has_edits() -> bool:
    return bool(edited_rules()) or lapsed_findings().exists()


def apply_edits() -> None:
    """Catch up with what changes findings apart from files: rules, and the date."""
    for rule in edited_rules():
        reconcile_rule(rule)
    review(list(lapsed_findings().values_list("id", flat=True)))


def _unsteady_rules() -> list[Rule]:
    return [rule for rule in Rule.objects.filter(is_enabled=True) if not is_steady(rule)]


def refresh_unsteady_rules() -> None:
    for rule in _unsteady_rules():
        _reconcile([rule], None)


def refresh_host(host: Host) -> None:
    """Bring one host's findings up to date now, if the worker may have something left to do."""
    if edited_rules() or _unsteady_rules() or queue.unfinished(SUBSCRIBER).exists():
        reconcile_hosts([host.pk])
    if any(
        queue.unfinished(name).exists() for name in (inventory.SUBSCRIBER, COMPONENTS_SUBSCRIBER)
    ):
        inventory.refresh_components([host.pk])
        reconcile_components([host.pk])


def catch_up() -> None:
    """Bring all findings up to date now, without waiting for a worker."""
    matching.update_matches()
    drain_outbox()
    apply_edits()
    refresh_unsteady_rules()


def is_behind() -> bool:
    names = (SUBSCRIBER, inventory.SUBSCRIBER, COMPONENTS_SUBSCRIBER)
    return has_edits() or any(queue.unfinished(name).exists() for name in names)


def apply_deadlines() -> None:
    with write_transaction():
        for severity, seconds in seconds_to_fix().items():
            to_do = Finding.objects.filter(state__in=TO_DO, severity=severity)
            to_do.update(due=F("last_opened") + seconds)
        copy_details(FindingPeriod.objects.filter(finding__state__in=TO_DO), now())


def review(finding_ids: list[int], observation_ids: list[int] | None = None) -> None:
    """Findings go first, so that one can follow a renamed file before that gets its own."""
    _mark_edited_rules()
    batches: list[tuple[list[int], list[int]]] = [(ids, []) for ids in batched(finding_ids)]
    batches += [([], ids) for ids in batched(observation_ids or [])]
    with dialect().bulk_write_mode() if batches[1:] else nullcontext(lambda: None) as pause:
        for batch in batches:
            with changing_findings() as ledger:
                Review(ledger).run(*batch)
            pause()


def batched(ids: list[int], size: int = 0) -> Iterator[list[int]]:
    size = size or BATCH_SIZE
    return (ids[start : start + size] for start in range(0, len(ids), size))


def _reconcile(rules: list[Rule], host_ids: list[int] | None) -> None:
    # Rules skip stock files, so new ones must first be compared with the package catalogue.
    newest_id = Observation.objects.aggregate(last=Max("id"))["last"] or 0
    notify("packages")
    unclaimed = _matches([rule for rule in rules if rule.is_enabled], host_ids)
    keys = {rule.pk: query_key(rule) for rule in rules}
    if host_ids is None:
        findings = Finding.objects.filter(rule__in=rules)
    else:
        findings = Finding.objects.filter(AnyId(F("host_id"), host_ids))
    findings = findings.exclude(basis=Finding.Basis.COMPONENT)

    active = findings.exclude(state__in=ENDED).filter(is_closed_by_rule=False)
    in_doubt = []
    for finding_id, rule_id, row_id, key in active.values_list(
        "id", "rule", "observation", "query_key"
    ):
        if (rule_id, row_id) in unclaimed and key == keys[rule_id]:
            unclaimed.remove((rule_id, row_id))
        else:
            in_doubt.append(finding_id)
    new = sorted({row_id for _, row_id in unclaimed if row_id <= newest_id})
    review(sorted({*in_doubt, *_may_return(findings), *_now_covered(findings)}), new)


def _matches(rules: list[Rule], host_ids: list[int] | None) -> set[tuple[int, int]]:
    """Return (rule id, observation id) for each served file that a rule matches."""
    conditions = {
        rule.pk: all_of([rule_condition(rule), _IS_SERVED]) for rule in rules if rule.query
    }
    on_hosts = [] if host_ids is None else [InIds(Attribute.HOST_ID, tuple(host_ids))]
    present = all_of([*on_hosts, IS_PRESENT])
    if (few := matching_ids(present, _FEW_FILES, include_suppressed=True)) is not None:
        met = conditions_met(few, conditions)
        return {(rule_id, row_id) for row_id, rule_ids in met.items() for rule_id in rule_ids}
    return {
        (rule_id, row_id)
        for rule_id, condition in conditions.items()
        for row_id in matching_ids(all_of([condition, *on_hosts]), include_suppressed=True) or ()
    }


def _may_return(findings: QuerySet[Finding]) -> list[int]:
    """Return the closed findings that could reopen on a file which their rule does not match."""
    copies = Observation.objects.filter(file=OuterRef("observation__file"), status=Status.PRESENT)
    has_copy = Exists(copies.alias(on=F("host_id") + 0).filter(on=OuterRef("host_id")))
    closed = findings.filter(Q(state__in=ENDED) | Q(is_closed_by_rule=True))
    is_raised = Q(basis__gt=Finding.Basis.RULE)
    return list(
        closed.filter(is_raised | (Q(state__in=ENDED) & has_copy)).values_list("id", flat=True)
    )


def _now_covered(findings: QuerySet[Finding]) -> list[int]:
    """Return the removed findings that marks cover, as after a copy of their file is inspected."""
    if not ChangedSecret.objects.exists():
        return []
    removed = findings.filter(state=State.REMOVED, observation__file__inspected=FULL)
    batches = batched(list(removed.values_list("id", flat=True)))
    return [pk for ids in batches for pk in covered(load_findings(ids))]
