"""One pass through one index, and the tests on what it finds."""

from itertools import takewhile

from search.backends.sql.clauses import Clause, Leaf
from search.backends.sql.indexes import Seek
from search.db import dialect
from search.db.statements import conjunction


class Branch:
    def __init__(self, start: Leaf | None, tests: tuple[Clause, ...] = ()) -> None:
        """With no start, it scans."""
        self.start, self.tests = start, tests
        self.entry = start.seek if start else None
        """The start's own seek, before any test narrows it."""
        self._index_tests = self._for_later_columns()

    def pinning(self, column: str) -> Leaf | None:
        """The term that names this column's values, if every match must have one of them."""
        terms = (self.start, *self.tests)
        return next((t for t in terms if isinstance(t, Leaf) and t.pins == column), None)

    @property
    def bounds(self) -> tuple[Leaf, ...]:
        """Tests on the index's very next columns, which narrow what is read."""
        if self.finds_keys:
            return ()  # Most of the work is in finding each key, which they do not spare.
        return tuple(filter(None, takewhile(bool, self._index_tests)))

    @property
    def seek(self) -> Seek | None:
        seek = self.entry
        for leaf in filter(None, self._index_tests):
            if seek and len(ids := ids_of(leaf)) > 1:
                seek = seek._replace(keys=dialect().id_rows(ids), key_column=leaf.pins)
            elif seek:
                seek = seek._replace(where=conjunction([seek.where, leaf.test]))
        return seek

    @property
    def other_tests(self) -> tuple[Clause, ...]:
        """Those left for each row that the index gives."""
        return tuple(test for test in self.tests if test not in self._index_tests)

    @property
    def finds_keys(self) -> bool:
        """Whether it must ask another table where to enter its index."""
        return bool(self.entry and self.entry.keys)

    @property
    def is_plain(self) -> bool:
        """Whether nearly all that it reads is a match."""
        bounds = self.bounds
        return all(t in bounds or (isinstance(t, Leaf) and t.is_present) for t in self.tests)

    @property
    def is_narrow(self) -> bool:
        """Whether it enters its index at only a few keys, such as one host or hash."""
        terms = self.bounds if self.entry and self.entry.is_repeatable else (self.start,)
        return any(term and term.seek and term.seek.is_narrow for term in terms)

    def _for_later_columns(self) -> list[Leaf | None]:
        """For each later column of the index, the test that the index itself can apply."""
        found: list[Leaf | None] = []
        for leaf in map(self.pinning, self.entry.later_columns if self.entry else ()):
            may_repeat = self.entry and self.entry.is_repeatable and all(found)
            found.append(leaf if leaf and (may_repeat or len(ids_of(leaf)) < 2) else None)
        return found


def ids_of(leaf: Leaf) -> list[int]:
    return (leaf.seek and leaf.seek.ids) or []
