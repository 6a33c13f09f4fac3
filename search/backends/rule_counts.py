"""Count the matches of each exposure rule."""

from typing import NamedTuple

from search.backends.router import Router, Search
from search.models import Rule
from search.query.budget import Budget
from search.query.conditions import all_of
from search.query.reader import Query
from search.query.rules import active_rules


class RuleCount(NamedTuple):
    rule: Rule
    files: int
    is_exact: bool


def count_by_rule(query: Query, budget: Budget | None = None) -> list[RuleCount]:
    """Count each active rule's matches within a query, the most severe rule first."""

    def count(search: Search) -> list[RuleCount]:
        return [
            RuleCount(rule, *search.backend.count(all_of([search.condition, condition])))
            for rule, condition, _ in active_rules()
        ]

    return Router(query).run(count, budget)
