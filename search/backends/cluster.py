"""Operate the search cluster: check its health, feed it, and rebuild or remove its index."""

from search.backends.opensearch.feeder import feed
from search.backends.opensearch.health import cluster_health
from search.backends.opensearch.rebuild import rebuild_index
from search.backends.opensearch.reindex import (
    ROWS_PER_SHARD,
    delete_forgotten,
    forget,
    index_names,
)

__all__ = [
    "ROWS_PER_SHARD",
    "cluster_health",
    "delete_forgotten",
    "feed",
    "forget",
    "index_names",
    "rebuild_index",
]
