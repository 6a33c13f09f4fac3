"""The write transaction, and the feed through which other features follow what it changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction

from search.cluster import tasks
from search.database import engine
from search.models import Change

_CHANGES_AT_A_TIME = 10_000


@dataclass
class Touched:
    """What one transaction wrote, as ids."""

    observations: set[int] = field(default_factory=set)
    """Added or altered, if only in the hashes of their file."""
    deleted: set[int] = field(default_factory=set)
    """Observations too."""
    hosts: set[int] = field(default_factory=set)
    """Those whose address, country or network changed."""
    holdings: set[int] = field(default_factory=set)
    """Hosts on which some file came, went, was refused, or changed in size or content."""


FOLLOWERS: dict[str, Callable[[set[int]], None]] = {}
"""Features that keep something in step with holdings. After a crash they may get a host twice."""


@contextmanager
def writing(*, is_rehearsal: bool = False) -> Iterator[Touched]:
    """A transaction that no other writer overlaps, so it may read, decide and then write."""
    touched = Touched()
    with transaction.atomic():
        engine().lock_for_writing()
        yield touched
        for name in FOLLOWERS if touched.holdings else ():
            Change.objects.create(follower=name, ids=sorted(touched.holdings))
        tasks.record(touched.observations, touched.deleted, touched.hosts)
        if is_rehearsal:
            transaction.set_rollback(True)


def catch_up() -> None:
    """Hand each follower what waits for it. A change is acknowledged only once it is dealt with."""
    for name, follow in FOLLOWERS.items():
        waiting = Change.objects.filter(follower=name).order_by("id")
        while changes := dict(waiting.values_list("id", "ids")[:_CHANGES_AT_A_TIME]):
            follow(set().union(*changes.values()))
            Change.objects.filter(id__in=changes).delete()
