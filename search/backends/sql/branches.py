"""A branch of a plan: one pass through an index, and the tests on the rows that it finds."""

from itertools import takewhile

from search.backends.sql.clauses import Clause, Leaf
from search.backends.sql.indexes import Seek
from search.db import dialect
from search.db.statements import conjunction


class Branch:
    def __init__(self, start: Leaf | None, tests: tuple[Clause, ...] = ()) -> None:
        """`start` is the term whose index is read. Without one, the table is scanned."""
        self.start, self.tests = start, tests
        self.entry = start.seek if start else None
        """The seek of `start` alone, before any test narrows it."""
        self._index_tests = self._for_later_columns()

    def term_fixing(self, column: str) -> Leaf | None:
        """Return the term that limits this column to one value or a list, if there is one."""
        terms = (self.start, *self.tests)
        return next((t for t in terms if isinstance(t, Leaf) and t.fixed_column == column), None)

    @property
    def bounds(self) -> tuple[Leaf, ...]:
        """The tests on the index's next columns, which reduce how much of it is read."""
        if self.finds_keys:
            return ()  # Most of the work is in finding the keys, which bounds do not reduce.
        return tuple(filter(None, takewhile(bool, self._index_tests)))

    @property
    def seek(self) -> Seek | None:
        """The index read, with every test added that the index can apply."""
        seek = self.entry
        for leaf in filter(None, self._index_tests):
            if seek and len(ids := ids_of(leaf)) > 1:
                seek = seek._replace(keys=dialect().id_rows(ids), key_column=leaf.fixed_column)
            elif seek:
                seek = seek._replace(where=conjunction([seek.where, leaf.test]))
        return seek

    @property
    def other_tests(self) -> tuple[Clause, ...]:
        """The tests that remain to be made on each row."""
        return tuple(test for test in self.tests if test not in self._index_tests)

    @property
    def finds_keys(self) -> bool:
        """Whether a query on another table must supply the keys to look up."""
        return bool(self.entry and self.entry.keys)

    @property
    def reads_mostly_matches(self) -> bool:
        """Whether nearly every row that it reads is a match."""
        bounds = self.bounds
        return all(t in bounds or (isinstance(t, Leaf) and t.is_present) for t in self.tests)

    @property
    def is_narrow(self) -> bool:
        """Whether it looks up only a few keys, such as one host or hash."""
        terms = self.bounds if self.entry and self.entry.is_repeatable else (self.start,)
        return any(term and term.seek and term.seek.is_narrow for term in terms)

    def _for_later_columns(self) -> list[Leaf | None]:
        """Return, for each later column of the index, the test that it can apply."""
        found: list[Leaf | None] = []
        for leaf in map(self.term_fixing, self.entry.later_columns if self.entry else ()):
            may_repeat = self.entry and self.entry.is_repeatable and all(found)
            found.append(leaf if leaf and (may_repeat or len(ids_of(leaf)) < 2) else None)
        return found


def ids_of(leaf: Leaf) -> list[int]:
    return (leaf.seek and leaf.seek.ids) or []
