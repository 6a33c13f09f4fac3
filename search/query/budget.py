"""Limits on the time that a question may take."""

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
    """Stop the queries inside with `TooSlow` when the budget is spent.

    Without `force_plan`, the database chooses its own plans, as the ORM's queries need.
    """
    budget = budget or query_budget()
    deadline = (began or time.monotonic()) + budget.seconds
    try:
        with dialect().deadline(deadline, force_plan=force_plan):
            yield
    except DeadlineExceeded:
        raise TooSlow(*budget) from None
