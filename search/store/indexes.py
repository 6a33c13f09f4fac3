"""Put off building the costliest indexes until a large first import has ended.

Sorting all rows once is several times as fast as adding each to an index at a random place. In the
meantime searches give the same results, but have to scan.
"""

from django.db import DatabaseError, connection, transaction
from django.db.models import Index, Model

from search.db import dialect
from search.jobs import queue
from search.jobs.registry import Run, task
from search.models import File, Observation
from search.store.outbox import write_transaction

DEFERRED = {
    f"observation_{column}"
    for column in ("name", "size", "last_seen", "modified", "file", "media_type", "extension")
}
# A worker builds them if the import has not been heard of for this long, as after a kill.
_DELAY_SECONDS = 60
# Django chose the names of these two.
_OF_WEAK_HASHES = [
    (File, Index(fields=["sha1"], name="search_file_sha1_338c70c9")),
    (File, Index(fields=["md5"], name="search_file_md5_f5153cb4")),
]
_INDEXES: list[tuple[type[Model], Index]] = [
    *_OF_WEAK_HASHES,
    *((Observation, index) for index in Observation._meta.indexes if index.name in DEFERRED),
]


def are_built() -> bool:
    """They are dropped together and built in order, so the last one stands for all."""
    return dialect().has_index(_INDEXES[-1][1].name)


def defer() -> None:
    """Drop the indexes. If the database does not allow that now, they stay."""
    with write_transaction():
        try:
            with transaction.atomic():
                dialect().drop_indexes([index.name for _, index in _INDEXES])
        except DatabaseError:
            return
        queue.enqueue(build_after_kill, "", run_after=queue.in_seconds(_DELAY_SECONDS))


def keep_deferring() -> None:
    queue.unfinished(build_after_kill.name).update(run_after=queue.in_seconds(_DELAY_SECONDS))


def build() -> None:
    """Build each index that is missing, in a transaction of its own."""
    if not are_built():
        with dialect().bulk_write_mode() as pause:
            for model, index in _INDEXES:
                _build(model, index)
                pause()
        queue.unfinished(build_after_kill.name).delete()


def build_for_weak_hashes() -> None:
    """A record with only a SHA1 or an MD5 cannot be stored without these."""
    if not dialect().has_index(_OF_WEAK_HASHES[-1][1].name):
        for model, index in _OF_WEAK_HASHES:
            _build(model, index)


def _build(model: type[Model], index: Index) -> None:
    with write_transaction():
        if not dialect().has_index(index.name):
            dialect().build_index(str(index.create_sql(model, connection.schema_editor())))


@task("build-indexes")
def build_after_kill(run: Run) -> None:
    build()
    dialect().refresh_statistics()
