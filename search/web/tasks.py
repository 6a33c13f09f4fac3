"""Deleting many rows that were chosen in the admin, as a job."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.urls import reverse

from search.db import dialect
from search.jobs import queue
from search.jobs.registry import Run, task
from search.models import Job
from search.store.outbox import drain_outbox

_BATCH_SIZE = 5000
_IDS_PER_PIECE = 100_000


def queue_deletion(rows: QuerySet[Any], what: str, user: Any) -> Job:
    """Have exactly these rows deleted, and not others that match by the time the job runs."""
    ids, options = _ids(rows), rows.model._meta
    return queue.enqueue_with_input(
        delete_rows,
        (",".join(map(str, part)).encode() for part in _parts(ids, _IDS_PER_PIECE)),
        arguments={"model": options.label},
        title=f"Delete {what}"[:300],
        user=user,
        link=reverse(f"admin:search_{options.model_name}_changelist"),
    )


def _ids(rows: QuerySet[Any]) -> Sequence[int]:
    return array("q", rows.order_by().values_list("pk", flat=True).iterator(_BATCH_SIZE))


def _parts(ids: Sequence[int], size: int) -> Iterator[list[int]]:
    return (list(ids[start : start + size]) for start in range(0, len(ids), size))


@task("delete-rows", threads=2)
def delete_rows(run: Run) -> str:
    """Each model's `LargeTableAdmin` knows how its rows are deleted, and what goes with them."""
    admin.autodiscover()
    model = apps.get_model(run.job.arguments["model"])
    owner: Any = admin.site.get_model_admin(model)
    ids = array("q", (int(n) for piece in queue.read_input(run.job) for n in piece.split(b",")))
    if owner.dependents is not model:
        # These go first, so that even one large host shows progress and can be interrupted.
        dependents = array("q")
        for part in _parts(ids, _BATCH_SIZE):
            dependents.extend(_ids(owner.dependents_of(_rows(model, part))))
        _delete(run, owner.dependents, dependents)
    _delete(run, model, ids)
    drain_outbox()
    left = sum(_rows(model, part).count() for part in _parts(ids, _BATCH_SIZE))
    kept = f" Kept, since a suppression needs them or they were just seen again: {left:,}."
    return f"Deleted {len(ids) - left:,} {model._meta.verbose_name_plural}.{kept * bool(left)}"


def _rows(model: type[Model], ids: list[int]) -> QuerySet[Any]:
    return model._default_manager.filter(pk__in=ids)


def _delete(run: Run, model: type[Model], ids: Sequence[int]) -> None:
    owner: Any = admin.site.get_model_admin(model)
    done, noun = 0, model._meta.verbose_name_plural
    with dialect().bulk_write_mode() as between_batches:
        for part in _parts(ids, owner.deletion_batch_size):
            run.set_progress(f"{done:,} of {len(ids):,} {noun} deleted", done, len(ids))
            run.stop_if_asked()
            owner.delete_rows(_rows(model, part))
            done += len(part)
            between_batches()
