"""Making a new index beside the live one, and switching over. Any step may be done twice."""

import math
import secrets
from contextlib import suppress

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min

from search.cluster import tasks
from search.cluster.client import ClusterError, LostIndex, request
from search.cluster.feeding import refresh
from search.cluster.layout import definition
from search.database import engine
from search.models import ClusterIndex, ClusterTask, Observation

State = ClusterIndex.State

ROWS_PER_SHARD = 50_000_000
_IDS_PER_COPY = 20_000


def begin(shards: int | None, replicas: int, *, is_first: bool = False) -> ClusterIndex:
    """Start on a new index, unless one like it is under way. `is_first`: unless there is any."""
    # Ids can have gaps, so this is a bound. Counting the rows would take minutes.
    last = Observation.objects.aggregate(last=Max("id"))["last"] or 1
    shape = {"shards": shards or math.ceil(last / ROWS_PER_SHARD), "replicas": replicas}
    started = ClusterIndex.objects.filter(state=State.BUILDING)
    if alike := next(filter(_exists, started.filter(**shape)), None):
        return alike
    # Chance keeps apart two databases that share a cluster.
    others = ClusterIndex.objects.exclude(state=State.RETIRED)
    alias = others.values_list("alias", flat=True).first() or f"filesearch-{secrets.token_hex(4)}"
    index = ClusterIndex(name=f"{alias}-{secrets.token_hex(4)}", alias=alias, **shape)
    request("PUT", f"/{index}", definition(**shape) | {"aliases": {index.write_alias: {}}})
    # With writers held off, each row is either in a range or in a later task.
    with transaction.atomic():
        engine().lock_for_writing()
        if others.exclude(alias=alias).exists() or (is_first and others.exists()):
            index.state = State.RETIRED
            index.save()
        else:
            tasks.copies().delete()
            started.update(state=State.RETIRED)
            index.state = State.BUILDING
            index.save()
            _plan_copies(index)
    delete_retired()
    return index


def _exists(index: ClusterIndex) -> bool:
    return bool(request("HEAD", f"/{index.write_alias}"))


def _plan_copies(index: ClusterIndex) -> None:
    rows = Observation.objects.all()
    first, last = (rows.aggregate(end=end("id"))["end"] or 0 for end in (Min, Max))
    ClusterTask.objects.bulk_create(
        (
            ClusterTask(
                kind=ClusterTask.Kind.COPY,
                ids=[start, min(start + _IDS_PER_COPY, last + 1)],
                size=_IDS_PER_COPY,
                changed=None,
                index=index,
            )
            for start in range(first, last + 1, _IDS_PER_COPY)
        ),
        batch_size=1000,
    )


def switch_if_built() -> ClusterIndex | None:
    """Return the index that is now live, if there was one to switch to."""
    index = ClusterIndex.objects.filter(state=State.BUILDING).first()
    if index is None or tasks.copies().exists():
        return None
    refresh(index)
    # In one request, so that a search meets one index or the other.
    elsewhere = {"index": f"{index.alias}-*", "alias": index.alias, "must_exist": False}
    here = {"index": index.name, "alias": index.alias}
    request("POST", "/_aliases", {"actions": [{"remove": elsewhere}, {"add": here}]})
    with transaction.atomic():
        engine().lock_for_writing()
        if ClusterIndex.objects.filter(id=index.pk, state=State.BUILDING).update(state=State.LIVE):
            old = ClusterIndex.objects.filter(state=State.LIVE).exclude(id=index.pk)
            old.update(state=State.RETIRED)
    delete_retired()
    return index


def delete_retired() -> None:
    for index in ClusterIndex.objects.filter(state=State.RETIRED):
        with suppress(LostIndex):
            request("DELETE", f"/{index}")
        ClusterIndex.objects.filter(id=index.pk).delete()


def remove() -> list[str]:
    """Stop recording writes for a cluster. Return the indexes that could not be deleted there."""
    with transaction.atomic():
        engine().lock_for_writing()
        names = list(ClusterIndex.objects.values_list("name", flat=True))
        ClusterTask.objects.all().delete()
        ClusterIndex.objects.all().delete()
    for name in names.copy() if settings.OPENSEARCH_NODES else ():
        with suppress(ClusterError):
            request("DELETE", f"/{name}", ignore_unavailable="true")
            names.remove(name)
    return names
