"""Noting how a scan's records changed things, in the transaction that stores them."""

from typing import NamedTuple

from search.database import engine
from search.models import Difference
from search.store.history import History
from search.store.sighting import Sighting
from search.values.record import Status


class Before(NamedTuple):
    """A URL's file, as crawls knew it. One that only an import has told of is new to them."""

    row: Sighting
    is_unlisted: bool


def before(history: History) -> Before | None:
    row = history.current
    is_known = row and row.status == Status.PRESENT and row.listing_key is not None
    return Before(row, row.is_unlisted) if row and is_known else None


def save_differences(scan_id: int, pairs: list[tuple[Before | None, History]]) -> None:
    rows = [
        (scan_id, kind.value, history.current.id)
        for old, history in pairs
        if history.current
        for kind in _kinds(old, history.current)
    ]
    engine().insert(Difference._meta.db_table, ["scan_id", "kind", "observation_id"], rows)


def _kinds(old: Before | None, now: Sighting) -> list[Difference.Kind]:
    if now.status != Status.PRESENT:
        return [Difference.Kind.GONE] if old else []
    if old is None:
        return [Difference.Kind.ADDED]
    kinds = {
        Difference.Kind.CHANGED: old.row is not now,
        Difference.Kind.UNLISTED: now.is_unlisted and not old.is_unlisted,
    }
    return [kind for kind, applies in kinds.items() if applies]
