"""Run a query on the first backend that can answer it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from search.backends import notices
from search.backends.base import BackendError, SearchBackend
from search.backends.catalogue import warn_of_unknown_packages
from search.backends.opensearch.backend import OpenSearchBackend
from search.backends.sql.backend import SqlBackend
from search.backends.suppression import Hidden, all_hidden
from search.db.common import DeadlineExceeded
from search.db.statements import TRUE, Sql
from search.query.budget import Budget, query_budget
from search.query.conditions import Condition
from search.query.errors import TooSlow
from search.query.hints import hint_for
from search.query.reader import Query

T = TypeVar("T")

BACKENDS: list[type[SearchBackend]] = [OpenSearchBackend, SqlBackend]
"""In order of preference. The last is always there to fall back on."""
QUERY_CHECKS: set[Callable[[Condition], list[str]]] = set()
"""Features add functions here that say what a search cannot tell."""


@dataclass(frozen=True)
class Search:
    """A query and the backend that is answering it."""

    backend: SearchBackend
    condition: Condition
    """The query's condition, without what is suppressed."""
    hidden: Hidden

    @property
    def is_visible(self) -> Sql:
        """The test to load matches by. The database checks again for a backend that may lag."""
        return self.hidden.visible_sql() if self.backend.may_lag else TRUE


class Router:
    """Chooses the backend for one query. Keep it for all pages of that query."""

    def __init__(self, query: Query, *, gives_hint: bool = True) -> None:
        if gives_hint and (hint := hint_for(query.text)):
            notices.warn(str(hint))
        warn_of_unknown_packages(query.explicit)
        for check in QUERY_CHECKS:
            for warning in check(query.explicit):
                notices.warn(warning)
        self._condition = query.condition
        self._backends = [
            backend()
            for backend in BACKENDS
            if backend.is_configured() and not (backend.may_lag and query.is_key_lookup)
        ]

    def run(
        self, operation: Callable[[Search], T], budget: Budget | None = None, share: float = 1
    ) -> T:
        """Return the operation's result, which comes entirely from one backend.

        Each backend that is tried gets that share of the budget. Raises `TooSlow` if it is spent.
        """
        budget = budget or query_budget()
        *preferred, last = self._backends
        try:
            for backend, fallback in zip(preferred, self._backends[1:], strict=True):
                try:
                    return self._run_on(backend, operation, budget.seconds * share)
                except BackendError as error:
                    notices.report_fallback(backend.name, error, fallback.name)
            return self._run_on(last, operation, budget.seconds * share)
        except DeadlineExceeded:
            raise TooSlow(*budget) from None

    def _run_on(
        self, backend: SearchBackend, operation: Callable[[Search], T], seconds: float
    ) -> T:
        with backend.session(time.monotonic() + seconds):
            hidden = all_hidden(by_observation=backend.lag_seconds > 0)
            result = operation(Search(backend, hidden.exclude_from(self._condition), hidden))
        notices.report_lag(backend.name, backend.lag_seconds)
        return result
