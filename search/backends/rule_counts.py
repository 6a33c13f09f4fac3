"""How many observations each rule raises."""

from typing import NamedTuple

from search.backends.base import SearchBackend
from search.backends.router import run_on_backend
from search.models import Rule
from search.query.budget import Budget
from search.query.reader import Query
from search.query.rules import active_rules


class RuleCount(NamedTuple):
    rule: Rule
    files: int
    is_exact: bool


def count_by_rule(query: Query, budget: Budget | None = None) -> list[RuleCount]:
    """For every rule, the most severe first."""

    def tally(backend: SearchBackend) -> list[RuleCount]:
        return [
            RuleCount(rule, *backend.count(query.narrowed([condition]).condition))
            for rule, condition in active_rules()
        ]

    return run_on_backend(query, tally, budget)
