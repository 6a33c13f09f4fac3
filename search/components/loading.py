"""Load advisories from their sources in batches, and remove them."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from search.components.advisories import Outcome, delete_advisories, store_advisories
from search.components.osv import OsvRecord, read_record
from search.components.sources.files import SourceReader, public_name
from search.db import dialect
from search.ingest.context import Context
from search.models import Advisory
from search.store import audit
from search.store.outbox import write_transaction
from search.values import InvalidValue
from search.values.text import counted

BATCH_SIZE = 5000
_BATCH_BYTES = 16 * 2**20
_ROW_BYTES = 300
# A slow source is stored this often, so that an interruption loses little.
_BATCH_SECONDS = 3


@dataclass(frozen=True)
class Load:
    """How a load ended."""

    outcomes: Counter[Outcome]
    rejected: int
    failures: list[str]
    """Why sources could not be read to their end."""

    def __str__(self) -> str:
        counts = ", ".join(f"{self.outcomes[outcome]:,} {outcome}" for outcome in Outcome)
        return f"Advisories: {counts}, {self.rejected:,} rejected"


def load_advisories(
    sources: Sequence[str],
    who: str,
    log: Callable[[str], None],
    progress: Callable[[int], None] = lambda records: None,
    encoding: str | None = None,
) -> Load:
    """Store what the sources hold. The components that this bears on are left to be matched."""
    context = Context(log, encoding=encoding)
    reader = SourceReader(context)
    records = _records(sources, reader, context)
    outcomes: Counter[Outcome] = Counter()
    with dialect().bulk_write_mode() as pause:
        while batch := _take(records):
            if not outcomes:
                # First, so that a load which is killed is in the log too.
                names = ", ".join(map(public_name, sources[:20]))
                more = f" and {len(sources) - 20:,} more" if sources[20:] else ""
                audit.record(who, "loaded", f"advisories from {names}{more}")
            outcomes += store_advisories(batch)
            progress(outcomes.total())
            pause()
    return Load(outcomes, context.rejected, reader.failures)


def remove_advisories(advisories: QuerySet[Advisory], who: str) -> int:
    with write_transaction():
        ids = list(advisories.order_by("osv_id").values_list("osv_id", flat=True)[:21])
        if count := delete_advisories(advisories):
            named = "" if ids[20:] else f": {', '.join(ids)}"
            audit.record(who, "deleted", counted(count, "advisory", "advisories") + named)
    return count


def _records(sources: Sequence[str], reader: SourceReader, context: Context) -> Iterator[OsvRecord]:
    for source in sources:
        for place, value in reader.read(source):
            try:
                yield read_record(value)
            except InvalidValue as error:
                context.reject(place, error)
            except RecursionError:
                context.reject(place, "it is nested too deeply")


def _take(records: Iterator[OsvRecord]) -> list[OsvRecord]:
    batch: list[OsvRecord] = []
    size, due = 0, time.monotonic() + _BATCH_SECONDS
    for record in records:
        batch.append(record)
        size += _size_of(record)
        if len(batch) >= BATCH_SIZE or size > _BATCH_BYTES or time.monotonic() > due:
            break
    return batch


def _size_of(record: OsvRecord) -> int:
    """Estimate the bytes that storing it takes in memory."""
    rows = len(record.packages) + record.aliases.count("\n")
    packages = sum(
        len(each.name) + len(each.ranges) + len(each.versions) for each in record.packages
    )
    return (
        rows * _ROW_BYTES + packages + len(record.summary) + len(record.details) + len(record.urls)
    )
