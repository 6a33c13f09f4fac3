"""Working out what a recipient has not been told, and queueing it as a digest."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.timezone import localdate

from search.alerts.delivery import queue_deliveries
from search.db import dialect
from search.db.lookups import AnyId
from search.models import DigestWatermark, FindingDigest, FindingEvent, Owner
from search.models.findings import TO_DO, State
from search.models.owners import DigestRecipient
from search.owners.contents import Part, findings_of, targets_of
from search.store.outbox import write_transaction
from search.values.times import now

Kind = FindingEvent.Kind

NOTICE_DAYS = 14
"""For how long before and after its last day an authorisation is mentioned."""


def last_event_id() -> int:
    return FindingEvent.objects.aggregate(last=Max("id"))["last"] or 0


def send_if_due(recipient: DigestRecipient) -> None:
    """Queue a digest, unless there is nothing to say, and schedule the next.

    It is one transaction, so a worker that is killed has done either all of it or none.
    """
    with write_transaction():
        due = type(recipient)._default_manager.filter(pk=recipient.pk, next_digest__lte=now())
        if (current := due.first()) is None:
            return
        due.update(next_digest=current.next_scheduled_time())
        sections = _take_news(current) | _standing_problems(current.owner)
        if sections := {part: ids for part, ids in sections.items() if ids}:
            queue_deliveries(FindingDigest.objects.create(owner=current.owner, sections=sections))


def _take_news(recipient: DigestRecipient) -> dict[Part, list[int]]:
    """Return the findings whose state is news to the recipient, and mark them as told."""
    owner = recipient.owner
    watermarks = DigestWatermark.objects.filter(owner=owner)
    if owner:
        # If one of these comes back, it is news again.
        watermarks.exclude(finding__owner=owner).delete()
    told_up_to = Subquery(watermarks.filter(finding=OuterRef("finding")).values("event_id")[:1])
    untold = FindingEvent.objects.filter(
        ~Q(before=F("after")), finding__in=findings_of(owner), id__gt=Coalesce(told_up_to, 0)
    )
    states, recent_kinds = {}, defaultdict(set)
    for event_id, kind, finding_id, state in untold.values_list(
        "id", "kind", "finding", "finding__state"
    ):
        states[finding_id] = state
        if event_id > (recipient.start_event_id or 0):
            recent_kinds[finding_id].add(kind)
    news = defaultdict(list)
    for finding_id, state in sorted(states.items()):
        if part := _part_for(state, recent_kinds[finding_id]):
            news[part].append(finding_id)
    _mark_as_told(watermarks, owner, sorted(states))
    return news


def _part_for(state: str, recent_kinds: set[str]) -> Part | None:
    """Each finding is told once, by where it stands now, however often that has changed."""
    match state:
        case State.OPEN if Kind.REOPENED in recent_kinds and Kind.OPENED not in recent_kinds:
            return Part.REOPENED
        case State.OPEN:
            return Part.NEW
        case State.REMOVED:
            return Part.REMOVED
        case State.FIXED if recent_kinds:
            return Part.FIXED
    return None


def _mark_as_told(
    watermarks: QuerySet[DigestWatermark], owner: Owner | None, finding_ids: list[int]
) -> None:
    watermarks.filter(AnyId(F("finding_id"), finding_ids)).delete()
    event_id = last_event_id()
    rows = [(owner.pk if owner else None, finding_id, event_id) for finding_id in finding_ids]
    dialect().insert(DigestWatermark._meta.db_table, ["owner_id", "finding_id", "event_id"], rows)


def _standing_problems(owner: Owner | None) -> dict[Part, list[int]]:
    """Return what every digest repeats for as long as it is so."""
    overdue = findings_of(owner).filter(state__in=TO_DO, due__lt=now())
    today, notice = localdate(), timedelta(days=NOTICE_DAYS)
    targets = targets_of(owner)
    failing = targets.filter(last_scan__could_not_look=True, authorised_until__gte=today)
    ending = targets.filter(authorised_until__range=(today - notice, today + notice))
    return {
        Part.OVERDUE: list(overdue.values_list("id", flat=True)),
        Part.FAILING: list(failing.values_list("last_scan", flat=True)),
        Part.ENDING: list(ending.values_list("id", flat=True)),
    }
