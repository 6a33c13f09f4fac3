"""Build a new index beside the live one, and switch to it. Every step is safe to repeat."""

import math
import secrets
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min

from search.backends.opensearch.backlog import copies
from search.backends.opensearch.client import check_shards, request
from search.backends.opensearch.errors import ClusterError, LostIndex, ShardsMissing, TimedOut
from search.backends.opensearch.indexer import refresh, unless_abandoned
from search.backends.opensearch.mapping import VERSION, definition, is_current
from search.db import dialect
from search.jobs import queue
from search.models import ClusterIndex, Job, Observation
from search.models.cluster import ClusterJob

State = ClusterIndex.State

ROWS_PER_SHARD = 50_000_000
_IDS_PER_COPY = 20_000


def begin(shards: int | None, replicas: int, *, is_first: bool = False) -> ClusterIndex:
    """Create an index and queue the jobs that fill it, or resume a build with the same options.

    With `is_first`, the new index is retired at once if there already is one.
    """
    # Ids can have gaps, so this is an upper bound. Counting the rows would take minutes.
    last = Observation.objects.aggregate(last=Max("id"))["last"] or 1
    shape = {"shards": shards or math.ceil(last / ROWS_PER_SHARD), "replicas": replicas}
    started = ClusterIndex.objects.filter(state=State.BUILDING)
    if alike := next(filter(_can_resume, started.filter(**shape)), None):
        return alike
    others = ClusterIndex.objects.exclude(state=State.RETIRED)
    # A random name lets two databases share a cluster.
    alias = others.values_list("alias", flat=True).first() or f"filesearch-{secrets.token_hex(4)}"
    index = ClusterIndex(name=f"{alias}-{VERSION}-{secrets.token_hex(4)}", alias=alias, **shape)
    try:
        request("PUT", f"/{index}", definition(**shape) | {"aliases": {index.write_alias: {}}})
    except TimedOut:
        # The cluster may still have created it, so record it for deletion.
        index.state = State.RETIRED
        index.save()
        raise
    # While writers are locked out, each row is either in a range or in a later job.
    with transaction.atomic():
        dialect().lock_for_writing()
        # Another process may have begun the first index at the same moment.
        if others.exclude(alias=alias).exists() or (is_first and others.exists()):
            index.state = State.RETIRED
            index.save()
        else:
            copies().delete()
            started.update(state=State.RETIRED)
            index.state = State.BUILDING
            index.save()
            _plan_copies(index)
    return index


def _can_resume(index: ClusterIndex) -> bool:
    with suppress(LostIndex, ShardsMissing):
        check_shards(index.write_alias)
        return is_current(index.name)
    return False


def _plan_copies(index: ClusterIndex) -> None:
    rows = Observation.objects.all()
    first, last = (rows.aggregate(end=end("id"))["end"] or 0 for end in (Min, Max))
    ranges = ([n, min(n + _IDS_PER_COPY, last + 1)] for n in range(first, last + 1, _IDS_PER_COPY))
    jobs = (Job(task=ClusterJob.COPY, arguments={"index": index.pk, "range": r}) for r in ranges)
    Job.objects.bulk_create(jobs, batch_size=1000)


def switch_if_built() -> ClusterIndex | None:
    """Switch searches to the new index if it is complete, and return it if so."""
    index = ClusterIndex.objects.filter(state=State.BUILDING).first()
    if index is None or copies().exists():
        return None
    if not is_current(index.name):
        # It was begun before an upgrade, and nothing has been sent to it since.
        ClusterIndex.objects.filter(id=index.pk, state=State.BUILDING).update(state=State.RETIRED)
        return None
    with unless_abandoned(index):
        refresh(index)
        check_shards(index.write_alias)
        _point_alias_at(index)
    with transaction.atomic():
        dialect().lock_for_writing()
        indexes = ClusterIndex.objects.all()
        if not indexes.filter(id=index.pk, state=State.BUILDING).update(state=State.LIVE):
            return None
        indexes.filter(state=State.LIVE).exclude(id=index.pk).update(state=State.RETIRED)
    return index


def _point_alias_at(index: ClusterIndex) -> None:
    """Move the alias in one request, so that a search always finds exactly one index."""
    elsewhere = {"index": f"{index.alias}-*", "alias": index.alias, "must_exist": False}
    here = {"index": index.name, "alias": index.alias}
    request("POST", "/_aliases", {"actions": [{"remove": elsewhere}, {"add": here}]})


def delete_retired() -> int:
    retired = list(ClusterIndex.objects.filter(state=State.RETIRED))
    for index in retired:
        # A switch that was cut off or overtaken may have left the alias on this one.
        for live in ClusterIndex.objects.filter(state=State.LIVE):
            with suppress(LostIndex):
                _point_alias_at(live)
        _delete(index.name)
        ClusterIndex.objects.filter(id=index.pk).delete()
    return len(retired)


def index_names() -> list[str]:
    return list(ClusterIndex.objects.values_list("name", flat=True))


def forget() -> None:
    """Stop queueing writes for a cluster, and forget its indexes."""
    with transaction.atomic():
        dialect().lock_for_writing()
        queue.unfinished(*ClusterJob).only("id").delete()
        ClusterIndex.objects.all().delete()


def delete_forgotten(names: list[str], log: Callable[[str], None]) -> bool:
    """Delete these indexes from the cluster. Return whether all were deleted."""
    left = names.copy()
    for name in names if settings.OPENSEARCH_NODES else ():
        with suppress(ClusterError):
            _delete(name)
            left.remove(name)
    if left:
        log(f"The search cluster was not reached. Its unused indexes remain: {', '.join(left)}")
    return not left


def _delete(name: str) -> None:
    request("DELETE", f"/{name}", ignore_unavailable="true")
