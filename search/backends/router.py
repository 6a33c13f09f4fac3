"""Choosing who answers: the cluster where there is one, and the database when it cannot."""

import time
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings

from search.backends import notices
from search.backends.base import SearchBackend
from search.backends.opensearch.backend import OpenSearchBackend
from search.backends.opensearch.errors import ClusterError
from search.backends.sql.backend import SqlBackend
from search.db.common import DeadlineExceeded
from search.query.budget import Budget, query_budget, time_budget
from search.query.errors import TooSlow
from search.query.reader import Query

T = TypeVar("T")


def run_on_backend(
    query: Query,
    question: Callable[[SearchBackend], T],
    budget: Budget | None = None,
    on_database: Callable[[], T] | None = None,
) -> T:
    """Each engine has the whole budget, and one of them gives the whole answer."""
    budget = budget or query_budget()
    if settings.OPENSEARCH_NODES and not query.is_key_lookup:
        try:
            backend = OpenSearchBackend(time.monotonic() + budget.seconds)
            answer = question(backend)
        except DeadlineExceeded:
            raise TooSlow(*budget) from None
        except ClusterError as error:
            notices.fell_back(error)
        else:
            notices.lagged(backend.lag_seconds)
            return answer
    if on_database:
        return on_database()
    with time_budget(budget):
        return question(SqlBackend())
