"""What a search engine is asked: the database's planner, or a cluster."""

from collections import Counter
from typing import NamedTuple, Protocol

from search.query.conditions import Attribute, Condition
from search.query.paging import Cursor
from search.values.record import Record

MAX_COUNT = 10_000


class BackendError(Exception):
    """A backend could not answer, so the next one should be asked.

    The message is for the operator. `summary` is for any user, and follows the backend's name.
    """

    summary = "failed"


class Count(NamedTuple):
    total: int
    is_exact: bool
    """Otherwise there are at least this many."""

    @classmethod
    def capped(cls, total: int | None) -> "Count":
        """None is for more than the cap."""
        return cls(MAX_COUNT, False) if total is None else cls(total, True)


class Page(NamedTuple):
    records: list[Record]
    places: list[Cursor]
    """Where the engine has the page's rows. A row that has just been deleted has no record."""
    has_more: bool
    counted: Count | None
    """None if there was no time. It may also be None if it was not asked for."""


class FacetCounts(NamedTuple):
    """How some matches are shared out."""

    rows: int
    scale: int
    """How many matches each stands for."""
    hosts: Counter[int]
    extensions: Counter[str]
    media_types: Counter[int]
    hours: Counter[int]
    """By the second at which each starts."""
    rules: Counter[int]


class SearchBackend(Protocol):
    """It looks up what is suppressed once, and leaves that out of every answer."""

    def page(
        self, condition: Condition, sort: str, start: Cursor | None, span: range, counts: bool
    ) -> Page:
        """The rows with these numbers, counting from the cursor and away from it."""

    def count(self, condition: Condition) -> Count: ...

    def first_keys(
        self, condition: Condition, key: Attribute, sort: str, wanted: int
    ) -> dict[int, int | None]:
        """The ids of the first matches, in order, each with its file's or host's id."""

    def sizes(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        """How many matches each of these files or hosts has."""

    def facet_counts(self, condition: Condition, time_field: str) -> FacetCounts:
        """Of all matches if they are few, or else of an even sample."""

    def load(self, ids: list[int]) -> dict[int, Record]: ...
