"""How the cluster is doing, for monitors."""

from typing import NamedTuple

from django.conf import settings
from django.db.models import Sum

from search.backends.opensearch import tasks
from search.backends.opensearch.client import check_whole, unless_just_failed
from search.backends.opensearch.errors import ClusterError
from search.models import ClusterIndex

_SECONDS = 2


class Health(NamedTuple):
    state: str
    lag_seconds: int
    changes_waiting: int
    """Observations, and hosts whose facts changed."""
    is_building: bool


def cluster_health() -> Health | None:
    """None where there is no cluster."""
    states = set(ClusterIndex.objects.values_list("state", flat=True))
    if not (settings.OPENSEARCH_NODES or states):
        return None
    alias, lag_seconds, _ = tasks.backlog()
    waiting = tasks.changes().aggregate(ids=Sum("size"))["ids"] or 0
    return Health(_state(alias), lag_seconds, waiting, ClusterIndex.State.BUILDING in states)


def _state(alias: str | None) -> str:
    if not settings.OPENSEARCH_NODES:
        return "not set"
    if alias is None:
        return "no index"
    try:
        with unless_just_failed(alias):
            check_whole(alias, _SECONDS)
    except ClusterError:
        return "unavailable"
    return "ok"
