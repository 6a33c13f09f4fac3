"""The worker's part. It has a thread of its own, since a scan can take hours."""

import logging
import threading
from collections.abc import Callable

from django.conf import settings
from django.db import Error, close_old_connections, connection

from search.cluster import building
from search.cluster.client import ClusterError
from search.cluster.feeding import send_changes, send_copies
from search.database.common import cause_of
from search.models import ClusterIndex

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 2

_log = logging.getLogger(__name__)


def feed(tell: Callable[[str], None], goes_on: Callable[[], bool] = lambda: True) -> None:
    """Until nothing waits that no other worker has. It builds the first index by itself."""
    states = set(ClusterIndex.objects.values_list("state", flat=True))
    if ClusterIndex.State.RETIRED in states:
        building.delete_retired()
    if not states:
        building.begin(settings.OPENSEARCH_SHARDS, settings.OPENSEARCH_REPLICAS, is_first=True)
        tell("Building the search cluster's first index. Until it is done, the database answers.")
    # Both take turns, so that neither a rebuild nor a long import holds up the other.
    while goes_on() and send_changes() + send_copies() + _switched(tell):
        pass


def _switched(tell: Callable[[str], None]) -> bool:
    if index := building.switch_if_built():
        tell(f"Searches now use the index {index}.")
    return index is not None


def feed_forever(tell: Callable[[str], None], stopping: threading.Event) -> None:
    told = ""
    while not stopping.is_set():
        problem = ""
        try:
            feed(tell, lambda: not stopping.is_set())
        except ClusterError as error:
            problem = f"The search cluster failed, and will be tried again: {error}"
        except Error as error:
            problem = f"The database failed, and will be tried again: {cause_of(error)}"
        except Exception:
            # The thread's end would go unnoticed, and leave the index to fall behind for good.
            _log.exception("Feeding the search cluster failed")
            stopping.wait(60)
        if problem[:30] != told[:30]:
            tell(problem or "The search cluster is being fed again.")
        told = problem
        close_old_connections()
        stopping.wait(_RETRY_SECONDS if problem else _POLL_SECONDS)
    connection.close()
