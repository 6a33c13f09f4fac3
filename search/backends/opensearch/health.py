"""Report whether the cluster can answer searches, and how far behind it is."""

from typing import NamedTuple

from django.conf import settings
from django.db.models import Sum

from search.backends.opensearch.backlog import backlog, changes
from search.backends.opensearch.client import check_shards, circuit_breaker
from search.backends.opensearch.errors import ClusterError, NoIndex, OutdatedIndex
from search.backends.opensearch.mapping import is_current
from search.db import dialect
from search.db.statements import Sql
from search.models import ClusterIndex

_TIMEOUT_SECONDS = 2
_LIVE_INDEX = Sql(
    f"SELECT name, alias FROM search_clusterindex WHERE state = '{ClusterIndex.State.LIVE}'"
)


class Health(NamedTuple):
    state: str
    lag_seconds: int
    changes_waiting: int
    """The number of observations and hosts whose changes have yet to be sent."""
    is_building: bool


def search_alias() -> str:
    """Return the alias of the live index. Raises `NoIndex` or `OutdatedIndex`."""
    for name, alias in dialect().fetch_prepared(_LIVE_INDEX):
        if not is_current(name):
            raise OutdatedIndex
        return str(alias)
    raise NoIndex


def cluster_health() -> Health | None:
    """Return the cluster's health, or None if there is no cluster."""
    states = set(ClusterIndex.objects.values_list("state", flat=True))
    if not (settings.OPENSEARCH_NODES or states):
        return None
    waiting = changes().aggregate(ids=Sum("size"))["ids"] or 0
    is_building = ClusterIndex.State.BUILDING in states
    return Health(_state(), backlog().lag_seconds, waiting, is_building)


def _state() -> str:
    if not settings.OPENSEARCH_NODES:
        return "not set"
    try:
        alias = search_alias()
        with circuit_breaker(alias):
            check_shards(alias, _TIMEOUT_SECONDS)
    except NoIndex:
        return "no index"
    except OutdatedIndex:
        return "outdated"
    except ClusterError:
        return "unavailable"
    return "ok"
