"""Deleting observations, and with them what nothing else uses."""

from collections.abc import Callable, Collection, Sequence

from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from search.db import dialect
from search.models import Directory, File, Host, Name, Observation, Suppression
from search.store.outbox import ChangeSet, write_transaction
from search.values.hashes import Hashes

_BATCH_SIZE = 5000
_IDS_AT_A_TIME = 1_000_000


def delete_observations(observations: QuerySet[Observation]) -> int:
    deleted = 0
    # Finding them may be costly, so that is not done again for each batch.
    while ids := list(observations.order_by().values_list("id", flat=True)[:_IDS_AT_A_TIME]):
        deleted += delete_by_id(ids)
    return deleted


def delete_by_id(
    ids: Sequence[int], progress: Callable[[int, int], None] = lambda done, total: None
) -> int:
    """Delete observations, in short transactions between which other writers get a turn."""
    deleted, ids = 0, sorted(ids)
    with dialect().bulk_write_mode() as between_batches:
        for start in range(0, len(ids), _BATCH_SIZE):
            progress(start, len(ids))
            with write_transaction() as change_set:
                batch = Observation.objects.filter(id__in=ids[start : start + _BATCH_SIZE])
                deleted += delete_batch(batch, change_set)
            between_batches()
    return deleted


def delete_batch(observations: QuerySet[Observation], change_set: ChangeSet) -> int:
    """Delete observations, along with the files and names that nothing else uses."""
    rows = list(observations.values_list("id", "host_id", "file_id", "name_id", "directory_id"))
    if rows:
        ids, hosts, files, names, directories = map(set, zip(*rows, strict=True))
        observations.only("id").delete()
        change_set.deleted |= ids
        change_set.hosts_with_changed_files |= hosts
        delete_unused(File, files)
        delete_unused(Name, names)
        delete_unused(Directory, directories)
    return len(rows)


def delete_hosts(hosts: QuerySet[Host]) -> int:
    return _delete_with_observations(hosts, "host")


def delete_files(files: QuerySet[File]) -> int:
    return _delete_with_observations(files, "file")


def _delete_with_observations(rows: QuerySet[Host] | QuerySet[File], relation: str) -> int:
    deleted = 0
    while ids := list(rows.order_by().values_list("id", flat=True)[:_BATCH_SIZE]):
        emptied = delete_observations(Observation.objects.filter(**{f"{relation}__in": ids}))
        # A row that an import has just used again stays, and the next round takes it.
        if not (delete_if_unused(rows.model, ids) or emptied):
            break
        deleted += len(ids) - rows.filter(id__in=ids).count()
    return deleted


def delete_if_unused(model: type[Model], ids: Collection[int]) -> int:
    """Delete these hosts, files, names or directories unless in use. Return how many went."""
    ids, deleted = sorted(ids), 0
    for start in range(0, len(ids), _BATCH_SIZE):
        with write_transaction():
            deleted += delete_unused(model, ids[start : start + _BATCH_SIZE])
    return deleted


def is_in_use(model: type[Model]) -> Exists:
    """A filter for the hosts, files, names or directories that an observation points to."""
    return Exists(Observation.objects.filter(**{model.__name__.lower(): OuterRef("id")}))


def delete_unused(model: type[Model], ids: Collection[int]) -> int:
    rows = model._default_manager
    found = rows.filter(~is_in_use(model), pk__in=ids)
    if model is File:
        # It alone shows that its other hashes belong to a suppressed content.
        hidden = Suppression.objects.exclude(digest=None).values("digest")
        found = found.filter(*(~Q(**{f"{kind}__in": hidden}) for kind in Hashes._fields))
    unused = set(found.values_list("pk", flat=True))
    rows.filter(pk__in=unused).delete()
    return len(unused)
