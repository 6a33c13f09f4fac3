"""The worker's part. It has a thread of its own, since a scan can take hours."""

import logging
import threading
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import Error, close_old_connections, connection

from search.backends.opensearch import reindex
from search.backends.opensearch.errors import ClusterError
from search.backends.opensearch.indexer import send_changes, send_copies, spell_out_hosts
from search.db.common import cause_of
from search.models import ClusterIndex

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 2

_log = logging.getLogger(__name__)


def feed(log: Callable[[str], None], goes_on: Callable[[], bool] = lambda: True) -> None:
    """Until nothing waits that no other worker has. It builds the first index by itself."""
    if not ClusterIndex.objects.exclude(state=ClusterIndex.State.RETIRED).exists():
        reindex.begin(settings.OPENSEARCH_SHARDS, settings.OPENSEARCH_REPLICAS, is_first=True)
        log("Building the search cluster's first index. Until it is done, the database answers.")
    # They take turns, so that neither one's backlog nor its failure holds up the others.
    switch = partial(_switched, log)
    steps = (spell_out_hosts, send_changes, send_copies, switch, reindex.delete_retired)
    while goes_on():
        done, failures = 0, []
        for step in steps:
            try:
                done += step()
            except ClusterError as error:
                failures.append(error)
        if failures and not done:
            raise failures[0]
        if not done:
            return


def _switched(log: Callable[[str], None]) -> int:
    if index := reindex.switch_if_built():
        log(f"Searches now use the index {index}.")
    return index is not None


def feed_forever(log: Callable[[str], None], stopping: threading.Event) -> None:
    """A failure is told once, however long it lasts."""
    last: Exception | None = None
    while not stopping.is_set():
        failure = None
        try:
            feed(log, lambda: not stopping.is_set())
        except Exception as error:
            # The thread's end would go unnoticed, and leave the index to fall behind for good.
            failure = error
        if type(failure) is not type(last):
            _report(failure, log)
        last = failure
        close_old_connections()
        stopping.wait(_RETRY_SECONDS if failure else _POLL_SECONDS)
    connection.close()


def _report(failure: Exception | None, log: Callable[[str], None]) -> None:
    if failure is None:
        log("The search cluster is being fed again.")
    elif isinstance(failure, ClusterError):
        log(f"The search cluster failed, and will be tried again: {failure}")
    elif isinstance(failure, Error):
        log(f"The database failed, and will be tried again: {cause_of(failure)}")
    else:
        _log.error("Feeding the search cluster failed", exc_info=failure)
