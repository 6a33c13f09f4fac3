"""Reading saved searches and their digests."""

from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet

from search.backends.loading import load_records
from search.backends.suppression import exclude_suppressed
from search.db.lookups import AnyId
from search.models import AlertDigest, Match, SavedSearch
from search.values.record import Record


class DigestPage(NamedTuple):
    records: list[Record]
    next_after: int | None


def visible_to(user: Any) -> QuerySet[SavedSearch]:
    """Return the user's own saved searches, and the demo's."""
    return SavedSearch.objects.filter(Q(user=None) | Q(user=user.pk))


def owned_by(user: Any) -> QuerySet[SavedSearch]:
    return visible_to(user).exclude(user=None)


def records_of(digest: AlertDigest, after: int, limit: int) -> DigestPage:
    rows = exclude_suppressed(digest.matches.filter(id__gt=after)).order_by("id")
    found = list(rows.values_list("id", "observation_id")[: limit + 1])
    records = load_records([row_id for _, row_id in found[:limit]])
    page = [records[row_id] for _, row_id in found[:limit] if row_id in records]
    return DigestPage(page, found[limit - 1][0] if len(found) > limit else None)


def recount_digests(host_ids: list[int]) -> None:
    """Count again the digests with a match on these hosts, after suppressions have changed."""
    there = Match.objects.filter(AnyId(F("observation__host_id"), host_ids)).exclude(digest=None)
    digest_ids = list(there.values_list("digest_id", flat=True).distinct())
    matches = exclude_suppressed(Match.objects.filter(AnyId(F("digest_id"), digest_ids)))
    totals = dict(matches.values_list("digest_id").annotate(Count("id")))
    digests = [AlertDigest(id=i, total=totals.get(i, 0)) for i in digest_ids]
    AlertDigest.objects.bulk_update(digests, ["total"], 500)
