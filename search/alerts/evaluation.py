"""Saving a search, and working out what newly matches it.

Each saved search remembers which observations match it. So it makes no difference why one starts
to: an import of old files, a file that came back, or a hash that has just been put on a list.
"""

from collections.abc import Callable, Collection

from django.conf import settings
from django.db.models import F
from django.http import QueryDict

from search.backends.database import matching_ids
from search.db import dialect
from search.db.lookups import AnyId
from search.models import (
    AlertDigest,
    Delivery,
    Match,
    Observation,
    OutboxEvent,
    PackageMember,
    SavedSearch,
)
from search.query.budget import Budget, query_budget, time_budget
from search.query.errors import QueryError
from search.query.params import query_from
from search.store.outbox import write_transaction
from search.values.times import now

MAX_MATCHES_WHEN_SAVED = 250_000
_BUDGETS_PER_CHECK = 12
_LONGEST_WAIT_SECONDS = 900


def save_search(saved: SavedSearch) -> None:
    """What matches now is not news. Raises `QueryError`."""
    ids = _matching(saved, query_budget(), MAX_MATCHES_WHEN_SAVED)
    with write_transaction():
        saved.save()
        _add_matches(saved, _still_there(ids), None)


def evaluate_due(log: Callable[[str], None], *, is_early: bool = False) -> None:
    """`is_early` checks them all now."""
    # Waiting for the end of a crawl or an import makes one digest of it.
    wait = settings.ALERT_SECONDS
    wait = max(wait, _LONGEST_WAIT_SECONDS) if OutboxEvent.objects.exists() else wait
    due = SavedSearch.objects.exclude(user=None).filter(user__is_active=True)
    for saved in due if is_early else due.filter(checked__lte=now() - wait):
        try:
            evaluate(saved)
        except QueryError as error:
            log(f"The saved search {saved.name} cannot be checked: {error}")
            SavedSearch.objects.filter(id=saved.pk).update(checked=now(), problem=str(error))


def evaluate(saved: SavedSearch) -> None:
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
        if new := _still_there(matching - known, _hosts_in_doubt()):
            digest = AlertDigest.objects.create(saved_search=saved, total=len(new))
            _add_matches(saved, new, digest)
            channels = {
                Delivery.Channel.EMAIL: saved.email,
                Delivery.Channel.WEBHOOK: saved.webhook_url,
            }
            for channel in filter(channels.get, channels):
                Delivery.objects.create(digest=digest, channel=channel, due=now())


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


def _hosts_in_doubt() -> set[int]:
    """Their new files have yet to be told from stock ones, and so wait for a later check."""
    waiting = OutboxEvent.objects.filter(follower="packages").values_list("ids", flat=True)
    return set().union(*waiting) if PackageMember.objects.exists() else set()


def _still_there(ids: set[int], except_on: Collection[int] = ()) -> list[int]:
    rows = Observation.objects.filter(AnyId(F("id"), sorted(ids))).values_list("id", "host_id")
    return sorted(row_id for row_id, host_id in (rows if ids else ()) if host_id not in except_on)


def _add_matches(saved: SavedSearch, ids: list[int], digest: AlertDigest | None) -> None:
    columns = ["saved_search_id", "observation_id", "digest_id", "is_current"]
    rows = [(saved.pk, row_id, digest.pk if digest else None, True) for row_id in ids]
    dialect().insert(Match._meta.db_table, columns, rows)
