"""Giving each finding the closest target above it, and that target's owner."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q

from search.db.common import update
from search.db.lookups import AnyId
from search.findings.periods import copy_details, periods_of
from search.models import Finding, Host, Target
from search.models.findings import State
from search.monitoring.ownership import closest_targets
from search.store.outbox import write_transaction
from search.values.times import now

_BATCH_SIZE = 5000


def set_owners(findings: Sequence[Finding]) -> None:
    """Set `target` and `owner` on these instances. A target covers what `owner:` says it does."""
    closest = closest_targets({f.host_id for f in findings}, {f.observation_id for f in findings})
    for finding in findings:
        found = closest.get(finding.observation_id)
        finding.target_id = found.pk if found else None
        # A fix stays to the credit of whoever owned the finding then.
        if not (finding.owner_is_assigned or (finding.state == State.FIXED and finding.owner_id)):
            finding.owner_id = found.owned_by_id if found else None


def follow_target(instance: Target, **signal: Any) -> None:
    """Work out the owners again where a target has been saved or deleted."""
    host_ids = Host.objects.filter(name=instance.host_name).values("id")
    concerned = Finding.objects.filter(Q(host__in=host_ids) | Q(target=instance.pk))
    ids = list(concerned.values_list("id", flat=True))
    for start in range(0, len(ids), _BATCH_SIZE):
        with write_transaction():
            findings = list(
                Finding.objects.filter(AnyId(F("id"), ids[start : start + _BATCH_SIZE]))
            )
            before = [(f.target_id, f.owner_id, f.pk) for f in findings]
            set_owners(findings)
            changed = {(f.target_id, f.owner_id, f.pk) for f in findings}.difference(before)
            update(Finding._meta.db_table, ["target_id", "owner_id"], list(changed))
            copy_details(periods_of([pk for *_, pk in changed]), now())
