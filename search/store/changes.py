"""The write transaction, and the feed through which other features follow what it changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction

from search.database import engine
from search.models import Change

FOLLOWERS: set[str] = set()
"""A feature adds its name at start-up, and from then on each change waits for it."""


@dataclass
class Touched:
    """The ids of rows that were added, altered or deleted."""

    hosts: set[int] = field(default_factory=set)
    files: set[int] = field(default_factory=set)
    observations: set[int] = field(default_factory=set)


@contextmanager
def writing() -> Iterator[Touched]:
    """A transaction that no other writer overlaps, so it may read, decide and then write."""
    touched = Touched()
    with transaction.atomic():
        engine().lock_for_writing()
        yield touched
        if any(vars(touched).values()):
            ids = {table: sorted(row_ids) for table, row_ids in vars(touched).items()}
            Change.objects.bulk_create(Change(follower=name, ids=ids) for name in sorted(FOLLOWERS))


def pending(follower: str) -> Iterator[Touched]:
    """Yield each waiting change. Asking for the next one acknowledges it, so a crash loses none."""
    while change := Change.objects.filter(follower=follower).order_by("id").first():
        yield Touched(**{table: set(row_ids) for table, row_ids in change.ids.items()})
        change.delete()
