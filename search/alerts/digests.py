"""Reading saved searches and their digests."""

from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from search.models import Digest, SavedSearch
from search.query.loading import load_records
from search.values.record import Record


class DigestPage(NamedTuple):
    records: list[Record]
    next_after: int | None


def visible_to(user: Any) -> QuerySet[SavedSearch]:
    """Their own, and the demo's."""
    return SavedSearch.objects.filter(Q(user=None) | Q(user=user.pk))


def records_of(digest: Digest, after: int, limit: int) -> DigestPage:
    rows = digest.matches.filter(id__gt=after).order_by("id")
    found = list(rows.values_list("id", "observation_id")[: limit + 1])
    records = load_records([row_id for _, row_id in found[:limit]])
    shown = [records[row_id] for _, row_id in found[:limit] if row_id in records]
    return DigestPage(shown, found[limit - 1][0] if len(found) > limit else None)
