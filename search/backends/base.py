"""The interface that every search backend implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import ClassVar, NamedTuple

from search.query.conditions import Attribute, Condition
from search.query.paging import Cursor

MAX_COUNT = 10_000
SAMPLE_ROWS = 1500


class BackendError(Exception):
    """A backend could not answer, so the next one should be asked.

    The message is for the operator. `summary` is for any user, and follows the backend's name.
    """

    summary = "failed"


class TooFarBehind(BackendError):
    summary = "is too far behind"


class Count(NamedTuple):
    total: int
    is_exact: bool
    """If false, there are at least `total`."""

    @classmethod
    def capped(cls, total: int | None) -> "Count":
        """Make a count from a total, or from None if counting stopped at `MAX_COUNT`."""
        return cls(MAX_COUNT, False) if total is None else cls(total, True)


class Hits(NamedTuple):
    cursors: list[Cursor]
    """The id and sort value of each match, in order."""
    counted: Count | None
    """The number of all matches, if it is known."""


class Sample(NamedTuple):
    ids: list[int]
    """Of all matches if they are few, or else of an even sample."""
    scale: int
    """How many matches each stands for."""


class SearchBackend(ABC):
    """Finds the ids of the observations that match a condition.

    To add a backend, subclass this and list the class in `router.BACKENDS`. The router deals with
    suppression, time budgets, falling back and loading records. An instance serves one query, and
    may keep work from one session to the next.
    """

    name: ClassVar[str]
    """For messages, after "the"."""
    may_lag: ClassVar[bool] = False
    """Whether it searches a copy of the database."""
    lag_seconds = 0
    """The age of the oldest change that the copy lacks. `session` sets it."""

    @classmethod
    def is_configured(cls) -> bool:
        return True

    @abstractmethod
    def session(self, deadline: float) -> AbstractContextManager[None]:
        """Return the context in which the other methods are called.

        The deadline is on the monotonic clock. Anything may raise `DeadlineExceeded` once it has
        passed, or `BackendError` at any time.
        """

    @abstractmethod
    def find(
        self, condition: Condition, sort: str, start: Cursor | None, limit: int, with_count: bool
    ) -> Hits:
        """Find the first matches beyond a cursor, nearest first.

        Ties are ordered by id and unknown values come last, so that any backend can continue from
        another's cursor.
        """

    @abstractmethod
    def count(self, condition: Condition) -> Count:
        """Count the matches, up to `MAX_COUNT`."""

    @abstractmethod
    def find_keys(
        self, condition: Condition, key: Attribute, sort: str, limit: int
    ) -> dict[int, int | None]:
        """Map the id of each of the first matches, in order, to its file's or host's id."""

    @abstractmethod
    def count_by_key(self, condition: Condition, key: Attribute, keys: list[int]) -> dict[int, int]:
        """Count the matches of each of these files or hosts."""

    @abstractmethod
    def sample(self, condition: Condition) -> Sample:
        """Find all matches if there are at most `MAX_COUNT`, and otherwise some `SAMPLE_ROWS`."""

    @abstractmethod
    def explain(self, condition: Condition, sort: str) -> Iterator[str]:
        """Yield lines of text that say how `find` would answer."""
