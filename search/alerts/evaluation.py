"""Saving a search, and working out what newly matches it.

Each saved search remembers which observations match it. So it makes no difference why one starts
to: an import of old files, a file that came back, or a hash that has just been put on a list.
"""

from collections.abc import Sequence

from django.db.models import F, Max
from django.http import QueryDict

from search.alerts.delivery import queue_deliveries
from search.backends.database import matching_ids
from search.backends.suppression import exclude_suppressed
from search.db import dialect
from search.db.lookups import AnyId
from search.models import (
    AlertDigest,
    DecisionPattern,
    Match,
    Observation,
    PackageMember,
    SavedSearch,
)
from search.query.budget import Budget, query_budget, time_budget
from search.query.errors import QueryError
from search.query.params import query_from
from search.query.rules import decided_findings
from search.store.outbox import notify, write_transaction
from search.values.times import now

MAX_MATCHES_WHEN_SAVED = 250_000
_BUDGETS_PER_CHECK = 12


def save_search(saved: SavedSearch, *, unless_same_in: Sequence[str] = ()) -> SavedSearch:
    """Save it with its current matches, so that only later ones alert. Raises `QueryError`.

    If a stored search has the same values in these fields, return that one instead.
    """
    ids = _matching(saved, query_budget(), MAX_MATCHES_WHEN_SAVED)
    with write_transaction():
        values = {name: getattr(saved, name) for name in unless_same_in}
        if values and (same := SavedSearch.objects.filter(**values).first()):
            return same
        saved.save()
        _add_matches(saved, _still_there(ids), None)
    return saved


def newest_classified_id() -> int:
    """Have new files compared with packages and findings, and return the last id that this covers.

    During an import or a scan, a stock file would otherwise match `known:false` for a while, and a
    dismissed log that has grown would match its rule.
    """
    newest: int = Observation.objects.aggregate(last=Max("id"))["last"] or 0
    if PackageMember.objects.exists():
        notify("packages")
    if decided_findings().exists() or DecisionPattern.objects.exists():
        notify("findings")
    return newest


def evaluate(saved: SavedSearch, newest_id: int) -> None:
    """Make a digest of what newly matches. Later observations wait for the next check."""
    matching = _matching(saved, query_budget(_BUDGETS_PER_CHECK), 2**31)
    current = saved.matches.filter(is_current=True)
    known = set(current.values_list("observation_id", flat=True))
    with write_transaction():
        ours = SavedSearch.objects.filter(id=saved.pk, version=saved.version)
        if not ours.update(version=F("version") + 1, checked=now(), problem=""):
            return
        if ended := list(known - matching):
            lapsed = current.filter(AnyId(F("observation_id"), ended))
            lapsed.filter(digest=None).delete()
            lapsed.update(is_current=False)
        if new := _still_there({row_id for row_id in matching - known if row_id <= newest_id}):
            # Its schedule and addresses may have been edited during the search.
            _add_to_digest(SavedSearch.objects.get(id=saved.pk), new)


def _add_to_digest(saved: SavedSearch, ids: list[int]) -> None:
    """Send new matches at once, or add them to the digest that waits for the search's hour."""
    if saved.schedule == SavedSearch.Schedule.IMMEDIATE:
        digest = AlertDigest.objects.create(saved_search=saved, total=len(ids))
        _add_matches(saved, ids, digest)
        queue_deliveries(digest)
        return
    digest = saved.digests.exclude(held_until=None).first() or saved.digests.create(
        total=0, held_until=saved.next_daily_time()
    )
    # A file that went and came back within the day is listed once.
    digest.matches.filter(AnyId(F("observation_id"), ids)).delete()
    _add_matches(saved, ids, digest)
    digest.total = exclude_suppressed(digest.matches.all()).count()
    digest.save(update_fields=["total"])


def send_daily_digest(saved: SavedSearch) -> None:
    """Queue the digest that a daily search has collected, if its time has come."""
    due = saved.digests.filter(held_until__lte=now())
    if due.exists():
        with write_transaction():
            for digest in AlertDigest.objects.filter(id__in=due.values("id")):
                digest.held_until, digest.created = None, now()
                digest.save(update_fields=["held_until", "created"])
                queue_deliveries(digest)


def _matching(saved: SavedSearch, budget: Budget, most: int) -> set[int]:
    query = query_from(QueryDict(saved.parameters))
    with time_budget(budget):
        ids = matching_ids(query.condition, most)
    if ids is None:
        raise QueryError(
            f"The search passes the limit of {most:,} matches for a saved one",
            advice="Narrow it, for instance with a host, a severity or first_seen:>now-1d.",
        )
    return set(ids)


def _still_there(ids: set[int]) -> list[int]:
    rows = Observation.objects.filter(AnyId(F("id"), sorted(ids)))
    return sorted(rows.values_list("id", flat=True)) if ids else []


def _add_matches(saved: SavedSearch, ids: list[int], digest: AlertDigest | None) -> None:
    columns = ["saved_search_id", "observation_id", "digest_id", "is_current"]
    rows = [(saved.pk, row_id, digest.pk if digest else None, True) for row_id in ids]
    dialect().insert(Match._meta.db_table, columns, rows)
