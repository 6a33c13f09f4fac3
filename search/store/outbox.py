"""The write transaction, and the feed through which other features follow what it changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction

from search.db import dialect
from search.models import OutboxEvent

_CHANGES_AT_A_TIME = 10_000


@dataclass
class ChangeSet:
    """What one transaction wrote, as ids."""

    observations: set[int] = field(default_factory=set)
    """Added or altered, if only in the hashes of their file."""
    deleted: set[int] = field(default_factory=set)
    """Observations too."""
    hosts: set[int] = field(default_factory=set)
    """Those whose address, country or network changed."""
    hosts_with_changed_files: set[int] = field(default_factory=set)
    """Hosts on which some file came, went, was refused, or changed in size or content."""


SUBSCRIBERS: dict[str, Callable[[set[int]], None]] = {}
"""Features that keep something in step with holdings. After a crash they may get a host twice."""
BEFORE_COMMIT: list[Callable[[ChangeSet], None]] = []
"""Functions that are called inside each write transaction, with what it changed."""


@contextmanager
def write_transaction(*, dry_run: bool = False) -> Iterator[ChangeSet]:
    """A transaction that no other writer overlaps, so it may read, decide and then write."""
    change_set = ChangeSet()
    with transaction.atomic():
        dialect().lock_for_writing()
        yield change_set
        for name in SUBSCRIBERS if change_set.hosts_with_changed_files else ():
            OutboxEvent.objects.create(
                follower=name, ids=sorted(change_set.hosts_with_changed_files)
            )
        for hook in BEFORE_COMMIT:
            hook(change_set)
        if dry_run:
            transaction.set_rollback(True)


def drain_outbox() -> None:
    """Hand each follower what waits for it. A change is acknowledged only once it is dealt with."""
    for name, follow in SUBSCRIBERS.items():
        waiting = OutboxEvent.objects.filter(follower=name).order_by("id")
        while changes := dict(waiting.values_list("id", "ids")[:_CHANGES_AT_A_TIME]):
            follow(set().union(*changes.values()))
            OutboxEvent.objects.filter(id__in=changes).delete()
