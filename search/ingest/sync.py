"""Mark as gone the indexed files under a base URL that a folder no longer holds."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import Q

from search.backends.loading import load_records
from search.ingest.folder import Contents
from search.models import Observation
from search.models.observation import in_directory
from search.store.writer import BATCH_SIZE, Writer
from search.values.record import HostFacts, Record, Refusal, Status
from search.values.urls import Url


def mark_as_gone(base_url: Url, contents: Contents, *, dry_run: bool) -> int:
    """Mark the missing files as gone, and return how many had been present."""
    writer, gone = Writer(dry_run=dry_run), 0
    for records in _indexed_under(base_url):
        deleted = [record for record in records if contents.is_missing(record.url)]
        gone += sum(record.status == Status.PRESENT for record in deleted)
        writer.write(map(_as_deleted, deleted))
    writer.finish()
    return gone


def _as_deleted(record: Record) -> Record:
    """Return the record as gone. It keeps its `last_seen`, which is when it was last there."""
    # The deletion explains a 404. A denial may outlast the file, so that is remembered.
    refusal = Refusal.DENIED if record.is_refused else None
    return replace(record, status=Status.GONE, refusal=refusal, is_answer=True, facts=HostFacts())


def _indexed_under(base_url: Url) -> Iterator[list[Record]]:
    """Yield batches of the files that are present, or whose refusal a deletion would change."""
    rows = Observation.objects.filter(
        in_directory(base_url.directory),
        host__name=base_url.host,
        is_https=base_url.scheme == "https",
        port=base_url.port,
    )
    rows = rows.filter(Q(status=Status.PRESENT) | Q(refusal__in=[Refusal.LISTED, Refusal.MISSING]))
    ids = list(rows.order_by("id").values_list("id", flat=True))
    for start in range(0, len(ids), BATCH_SIZE):
        records = load_records(ids[start : start + BATCH_SIZE]).values()
        yield [record for record in records if base_url.contains(record.url)]
