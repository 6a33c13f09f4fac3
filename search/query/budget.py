"""Limit how long a search may run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.conf import settings

from search.db import dialect
from search.db.common import DeadlineExceeded
from search.query.errors import TooSlow


class Budget(NamedTuple):
    seconds: float
    setting: str


def query_budget(times: int = 1) -> Budget:
    return Budget(settings.QUERY_SECONDS * times, "FILESEARCH_QUERY_SECONDS")


def facet_budget() -> Budget:
    return Budget(settings.FACET_SECONDS, "FILESEARCH_FACET_SECONDS")


@contextmanager
def time_budget(
    budget: Budget | None = None, *, began: float | None = None, force_plan: bool = True
) -> Iterator[None]:
    """Cancel the queries in this block with `TooSlow` when the budget runs out.

    `force_plan` is for SQL that our own planner wrote. Pass False for the ORM's queries, so that
    the database chooses their plans.
    """
    budget = budget or query_budget()
    deadline = (began or time.monotonic()) + budget.seconds
    try:
        with dialect().deadline(deadline, force_plan=force_plan):
            yield
    except DeadlineExceeded:
        raise TooSlow(*budget) from None
