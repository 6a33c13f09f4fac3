"""The write transaction, and the feed through which other features follow what it changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction

from search.database import engine
from search.models import Change

_CHANGES_AT_A_TIME = 10_000


@dataclass
class Touched:
    """The ids of rows that were added, altered or deleted."""

    hosts: set[int] = field(default_factory=set)
    files: set[int] = field(default_factory=set)
    observations: set[int] = field(default_factory=set)
    holdings: set[int] = field(default_factory=set)
    """Hosts on which some file came, went, changed size or turned out to be another content."""


class Follower(NamedTuple):
    """A feature that keeps something of its own in step with the index."""

    part: str
    """The field of `Touched` that it follows."""
    follow: Callable[[set[int]], None]
    """It may get the same ids again after a crash."""


FOLLOWERS: dict[str, Follower] = {}


@contextmanager
def writing(*, is_rehearsal: bool = False) -> Iterator[Touched]:
    """A transaction that no other writer overlaps, so it may read, decide and then write."""
    touched = Touched()
    with transaction.atomic():
        engine().lock_for_writing()
        yield touched
        for name, follower in FOLLOWERS.items():
            if ids := getattr(touched, follower.part):
                Change.objects.create(follower=name, ids=sorted(ids))
        if is_rehearsal:
            transaction.set_rollback(True)


def catch_up() -> None:
    """Hand each follower what waits for it. A change is acknowledged only once it is dealt with."""
    for name, follower in FOLLOWERS.items():
        waiting = Change.objects.filter(follower=name).order_by("id")
        while changes := dict(waiting.values_list("id", "ids")[:_CHANGES_AT_A_TIME]):
            follower.follow(set().union(*changes.values()))
            Change.objects.filter(id__in=changes).delete()
