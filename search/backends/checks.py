"""The system check that says when an upgrade has left the cluster's index outdated."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import Error

from search.backends.opensearch.errors import NoIndex, OutdatedIndex
from search.backends.opensearch.health import search_alias


def check_cluster_index(**given: Any) -> list[checks.CheckMessage]:
    """Read only the database, which may have no tables yet when checks run."""
    with suppress(Error, NoIndex):
        try:
            if settings.OPENSEARCH_NODES:
                search_alias()
        except OutdatedIndex:
            problem = "The search cluster's index is from another version, and is not used."
            cure = "Run `filesearch reindex`. Until it is done, the database answers searches."
            return [checks.Warning(problem, cure, id="search.W010")]
    return []
