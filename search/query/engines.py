"""Choosing who answers: the cluster where there is one, and the database when it cannot."""

import time
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings

from search.cluster.errors import ClusterError
from search.database.common import OutOfTime
from search.query import notices
from search.query.budget import Budget, query_budget, time_budget
from search.query.cluster.finder import ClusterFinder
from search.query.errors import TooSlow
from search.query.finding import Finder
from search.query.planner.finder import DatabaseFinder
from search.query.reader import Query

T = TypeVar("T")


def ask(
    query: Query,
    question: Callable[[Finder], T],
    budget: Budget | None = None,
    on_database: Callable[[], T] | None = None,
) -> T:
    """Each engine has the whole budget, and one of them gives the whole answer."""
    budget = budget or query_budget()
    if settings.OPENSEARCH_NODES and not query.is_keyed:
        try:
            finder = ClusterFinder(time.monotonic() + budget.seconds)
            answer = question(finder)
        except OutOfTime:
            raise TooSlow(*budget) from None
        except ClusterError as error:
            notices.fell_back(error)
        else:
            notices.lagged(finder.lag_seconds)
            return answer
    if on_database:
        return on_database()
    with time_budget(budget):
        return question(DatabaseFinder())
