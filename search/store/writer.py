"""The writer, which stores the records of every source."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from search.db import dialect
from search.models import Scan
from search.store import indexes
from search.store.batch import Batch
from search.store.history import History
from search.store.outbox import drain_outbox, write_transaction
from search.store.scan_changes import ScanChangeRecorder
from search.store.spool import Spool
from search.values.record import FILE_COLUMNS, Record, Refusal, Status

BATCH_SIZE = 2000
_NEW_ROWS_BEFORE_ANALYZE = 1000


@dataclass
class Counts:
    """How many records had each effect. An unchanged one updated at most `last_seen`."""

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
        scan: Scan | None = None,
    ) -> None:
        self.counts = Counts()
        self.still_refused = 0
        """Files that records named as present, but whose URLs had refused them."""
        self.unsure_hashes_dropped = 0
        self._warn = warn
        self.is_dry_run, self._scan = dry_run, scan
        self._spool: Spool | None = None

    def write(self, records: Iterable[Record]) -> None:
        """Store records in batches. Some may be held back until `finish`."""
        source = iter(records)
        while batch := list(islice(source, BATCH_SIZE)):
            self.store(batch)

    def store(
        self,
        records: Sequence[Record],
        *,
        may_spool: bool = True,
        on_inserting: Callable[[], None] = lambda: None,
    ) -> None:
        """Store one batch in one transaction.

        `on_inserting` is called when only the database's work remains, so another thread can use
        the time.
        """
        with write_transaction(dry_run=self.is_dry_run) as change_set:
            batch = Batch(records, change_set)
            scan_changes = self._scan and ScanChangeRecorder(self._scan, batch.histories.values())
            self._merge(batch, may_spool)
            batch.save(on_inserting)
            if scan_changes:
                scan_changes.save()

    def finish(self, *, notifies: bool = True) -> Counts:
        """Store the records that were held back, and bring the subscribers up to date."""
        spool, self._spool = self._spool, None
        if not self.is_dry_run:
            indexes.build()
        for records in spool.drain(BATCH_SIZE) if spool else ():
            self.store(records, may_spool=False)
        if self.unsure_hashes_dropped:
            self._warn(
                "Digests from web archives that were left out, since their URLs have another hash "
                f"and they may be of compressed bytes: {self.unsure_hashes_dropped:,}"
            )
        if not self.is_dry_run:
            if self.counts.new >= _NEW_ROWS_BEFORE_ANALYZE:
                dialect().refresh_statistics()
            if notifies:
                drain_outbox()
        return self.counts

    def _merge(self, batch: Batch, may_spool: bool) -> None:
        before = {url_key: _snapshot(h) for url_key, h in batch.histories.items() if h.rows}
        # All hashes are resolved first, so that what a later record shows counts for an earlier.
        resolved = [[*map(batch.draft, records)] for records in batch.records.values()]
        for (url_key, records), history, drafts in zip(
            batch.records.items(), batch.histories.values(), resolved, strict=True
        ):
            if (
                may_spool
                and history.rows
                and (
                    (self._spool and records[0].url in self._spool)
                    or any(map(history.needs_whole_source, drafts))
                )
            ):
                self._spool = self._spool or Spool()
                self._spool.add(records)
                continue
            for record, draft in zip(records, drafts, strict=True):
                if draft.content and draft.content.hashes == record.hashes:
                    continue
                if draft.hashes.contradicts(record.hashes):
                    self._warn(
                        f"{record.source}: the index has another SHA1 or MD5 for this SHA256, "
                        "and keeps it"
                    )
                for column in () if draft.content else FILE_COLUMNS:
                    if column.key and getattr(record, column.name):
                        self._warn(f"{record.source}: {column.key} is left out, as it needs a hash")
            if len(records) == 1 and not history.rows:
                history.rows += drafts
                self.counts.new += 1
                continue
            history.add_all(drafts)
            self.unsure_hashes_dropped += history.unsure_hashes_dropped
            if records[-1].status == Status.PRESENT and not records[-1].refusal:
                self.still_refused += any(row.refusal == Refusal.LISTED for row in history.rows)

            # Several records for one URL count as one change for each row that they affected.
            old, new = before.get(url_key, []), _snapshot(history)
            added = len(new) - len(old)
            is_altered = new[: len(old)] != old
            effective = min(len(records), max(added, is_altered))
            self.counts.new += not old
            self.counts.changed += effective - (not old)
            self.counts.unchanged += len(records) - effective


def _snapshot(history: History) -> list[Any]:
    return [row.summary() for row in history.rows]
