"""One pass through one index, and the tests on what it finds."""

from itertools import takewhile
from typing import NamedTuple

from search.database import engine
from search.database.statements import conjunction
from search.query.planner.clauses import Clause, Leaf
from search.query.planner.indexes import Seek


class Branch(NamedTuple):
    start: Leaf | None
    """None for a scan."""
    tests: tuple[Clause, ...] = ()

    def pinning(self, column: str) -> Leaf | None:
        """The term that names this column's values, if every match must have one of them."""
        terms = (self.start, *self.tests)
        return next((t for t in terms if isinstance(t, Leaf) and t.pins == column), None)

    @property
    def bounds(self) -> tuple[Leaf, ...]:
        """Tests on the index's very next columns, which narrow what is read."""
        if self.start and self.start.seek and self.start.seek.keys:
            return ()  # Most of the work is in finding each key, which they do not spare.
        return tuple(filter(None, takewhile(bool, self._index_tests())))

    @property
    def seek(self) -> Seek | None:
        seek = self.start.seek if self.start else None
        for leaf in filter(None, self._index_tests()):
            if seek and len(ids := ids_of(leaf)) > 1:
                seek = seek._replace(keys=engine().id_rows(ids), key_column=leaf.pins)
            elif seek:
                seek = seek._replace(where=conjunction([seek.where, leaf.test]))
        return seek

    @property
    def other_tests(self) -> tuple[Clause, ...]:
        """Those left for each row that the index gives."""
        applied = self._index_tests()
        return tuple(test for test in self.tests if test not in applied)

    @property
    def is_plain(self) -> bool:
        """Whether nearly all that it reads is a match."""
        bounds = self.bounds
        return all(t in bounds or (isinstance(t, Leaf) and t.is_present) for t in self.tests)

    @property
    def is_narrow(self) -> bool:
        """Whether it enters its index at only a few keys, such as one host or hash."""
        seek = self.start.seek if self.start else None
        terms = self.bounds if seek and seek.is_repeatable else (self.start,)
        return any(term and term.seek and term.seek.is_narrow for term in terms)

    def _index_tests(self) -> list[Leaf | None]:
        """For each later column of the index, the test that the index itself can apply."""
        seek = self.start.seek if self.start else None
        found: list[Leaf | None] = []
        for leaf in map(self.pinning, seek.later_columns if seek else ()):
            may_repeat = seek and seek.is_repeatable and all(found)
            found.append(leaf if leaf and (may_repeat or len(ids_of(leaf)) < 2) else None)
        return found


def ids_of(leaf: Leaf) -> list[int]:
    return (leaf.seek and leaf.seek.ids) or []
