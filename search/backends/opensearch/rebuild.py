"""Run a whole reindex in the foreground, for the `reindex` command."""

import time
from collections.abc import Callable

from search.backends.opensearch import backlog, reindex
from search.backends.opensearch.feeder import feed, run_next, send_copy
from search.models import ClusterIndex
from search.values.times import now

_POLL_SECONDS = 0.5


def rebuild_index(
    shards: int | None, replicas: int, progress: Callable[[float], None], log: Callable[[str], None]
) -> ClusterIndex | None:
    """Build a new index and switch to it. Return None if it was lost or superseded meanwhile."""
    index = reindex.begin(shards, replicas)
    same = ClusterIndex.objects.filter(id=index.pk)
    total = max(1, backlog.copies().count())
    # Workers share the copying, and any of them may be the one to switch.
    while same.filter(state=ClusterIndex.State.BUILDING).exists():
        if not (run_next(send_copy) or reindex.switch_if_built()):
            time.sleep(_POLL_SECONDS)
        progress(1 - backlog.copies().count() / total)
    if not same.filter(state=ClusterIndex.State.LIVE).exists():
        return None
    # Changes made after the switch are left to the workers.
    feed(log, backlog.changes().filter(created__lte=now()).exists)
    reindex.delete_retired()
    return index
