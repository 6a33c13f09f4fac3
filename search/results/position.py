"""Say where a page lies among the results: its first and last row, and the total."""

from typing import NamedTuple

from search.backends.searches import Results
from search.values.text import whole_number


class Position(NamedTuple):
    first: int
    last: int
    previous_start: int
    """For the link to the page before. A cursor does not say how many results it has passed."""

    @property
    def next_start(self) -> int:
        return self.last + 1


def position_of(results: Results, start: str, page_size: int) -> Position | None:
    """`start` is the number of the page's first result, as the link to it gave it."""
    first = whole_number(start, 1, 10**12) if results.previous_cursor else 1
    if first is None or not (results.previous_cursor or results.next_cursor):
        return None
    return Position(first, first + len(results.records) - 1, max(1, first - page_size))
