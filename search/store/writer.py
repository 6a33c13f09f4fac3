"""The writer, which takes records from every source."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from search.database import engine
from search.store.batch import Batch
from search.store.changes import catch_up, writing
from search.store.history import History
from search.values.record import Record

BATCH_SIZE = 2000
_MAX_HELD_RECORDS = 20_000
_NEW_ROWS_WORTH_NEW_STATISTICS = 1000


@dataclass
class Counts:
    """What became of the records. `unchanged` moved nothing but `last_seen`."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0

    @property
    def total(self) -> int:
        return self.new + self.changed + self.unchanged

    def __str__(self) -> str:
        return f"{self.new:,} new, {self.changed:,} changed, {self.unchanged:,} unchanged"


class Writer:
    """Merges records into the index, one short transaction a batch. Call `finish` at the end."""

    def __init__(
        self, warn: Callable[[str], None] = lambda message: None, *, dry_run: bool = False
    ) -> None:
        self.counts = Counts()
        self._warn = warn
        self._dry_run = dry_run
        self._waiting: list[Record] = []
        # Records that may be a repeat of their URL's history wait for the rest of their source.
        self._held: list[Record] = []

    def add(self, record: Record) -> None:
        self._waiting.append(record)
        if len(self._waiting) >= BATCH_SIZE:
            self.flush()

    def write(self, records: Iterable[Record]) -> None:
        """Add records, and store them before returning."""
        for record in records:
            self.add(record)
        self.flush()

    def flush(self, *, is_last: bool = False) -> None:
        records, self._held, self._waiting = self._held + self._waiting, [], []
        if not records:
            return
        may_hold = not is_last and len(records) < _MAX_HELD_RECORDS
        with transaction.atomic():
            with writing() as touched:
                self._merge(Batch(records, touched), may_hold)
            transaction.set_rollback(self._dry_run)

    def finish(self) -> Counts:
        self.flush(is_last=True)
        if not self._dry_run:
            if self.counts.new >= _NEW_ROWS_WORTH_NEW_STATISTICS:
                engine().refresh_statistics()
            catch_up()
        return self.counts

    def _merge(self, batch: Batch, may_hold: bool) -> None:
        before = {place: _snapshot(history) for place, history in batch.histories.items()}
        for place, records in batch.records.items():
            history = batch.histories[place]
            sightings = [batch.sighting(record) for record in records]
            if may_hold and history.rows and any(map(history.may_be_repeating, sightings)):
                self._held += records
                continue
            for record, sighting in zip(records, sightings, strict=True):
                if sighting.hashes.contradicts(record.hashes):
                    self._warn(
                        f"{record.source}: the index has another SHA1 or MD5 for this SHA256, "
                        "and keeps it"
                    )
            history.add_all(sightings)

            # Several records for one URL count as one change for each row that they affected.
            old, new = before[place], _snapshot(history)
            added = len(new) - len(old)
            is_altered = new[: len(old)] != old
            effective = min(len(records), max(added, is_altered))
            self.counts.new += not old
            self.counts.changed += effective - (not old)
            self.counts.unchanged += len(records) - effective
        batch.save()


def _snapshot(history: History) -> list[Any]:
    return [(row.hashes, row.state()) for row in history.rows]
