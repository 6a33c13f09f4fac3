"""The writer, which takes records from every source."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from search.database import engine
from search.store import differences
from search.store.batch import Batch
from search.store.changes import catch_up, writing
from search.store.history import History
from search.store.holding import Holding
from search.values.record import Record

BATCH_SIZE = 2000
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
        self,
        warn: Callable[[str], None] = lambda message: None,
        *,
        dry_run: bool = False,
        scan_id: int | None = None,
    ) -> None:
        self.counts = Counts()
        self._warn = warn
        self._dry_run, self._scan_id = dry_run, scan_id
        self._waiting: list[Record] = []
        self._held: Holding | None = None

    def add(self, record: Record) -> None:
        self._waiting.append(record)
        if len(self._waiting) >= BATCH_SIZE:
            self.flush()

    def write(self, records: Iterable[Record]) -> None:
        """Add records, and store them before returning."""
        for record in records:
            self.add(record)
        self.flush()

    def flush(self, *, may_hold: bool = True) -> None:
        records, self._waiting = self._waiting, []
        if not records:
            return
        with transaction.atomic():
            with writing() as touched:
                self._merge(Batch(records, touched), may_hold)
            transaction.set_rollback(self._dry_run)

    def finish(self) -> Counts:
        self.flush(may_hold=self._held is not None)
        held, self._held = self._held, None
        for records in held.release() if held else ():
            self._waiting += records
            if len(self._waiting) >= BATCH_SIZE:
                self.flush(may_hold=False)
        self.flush(may_hold=False)
        if not self._dry_run:
            if self.counts.new >= _NEW_ROWS_WORTH_NEW_STATISTICS:
                engine().refresh_statistics()
            catch_up()
        return self.counts

    def _merge(self, batch: Batch, may_hold: bool) -> None:
        before = {place: _snapshot(history) for place, history in batch.histories.items()}
        crawled = [(differences.before(h), h) for h in batch.histories.values() if self._scan_id]
        # All hashes are resolved first, so that what a later record shows counts for an earlier.
        resolved = {place: list(map(batch.sighting, rs)) for place, rs in batch.records.items()}
        for place, records in batch.records.items():
            history, sightings = batch.histories[place], resolved[place]
            if (
                may_hold
                and history.rows
                and (
                    (self._held and records[0].url in self._held)
                    or any(map(history.needs_whole_source, sightings))
                )
            ):
                self._held = self._held or Holding()
                self._held.add(records)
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
        if self._scan_id:
            differences.save_differences(self._scan_id, crawled)


def _snapshot(history: History) -> list[Any]:
    return [(row.hashes, row.state()) for row in history.rows]
