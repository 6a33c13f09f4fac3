"""How many observations each rule raises."""

from typing import NamedTuple

from search.models import Rule
from search.query.budget import Budget
from search.query.engines import ask
from search.query.finding import Finder
from search.query.reader import Query
from search.query.rules import active_rules


class Tally(NamedTuple):
    rule: Rule
    files: int
    is_exact: bool


def tally_exposures(query: Query, budget: Budget | None = None) -> list[Tally]:
    """For every rule, the most severe first."""

    def tally(finder: Finder) -> list[Tally]:
        return [
            Tally(rule, *finder.count(query.narrowed([condition]).condition))
            for rule, condition in active_rules()
        ]

    return ask(query, tally, budget)
