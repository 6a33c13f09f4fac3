"""Choosing where to start reading. The engines guess badly at this, so they are told.

A plan is a few branches, which between them hold every match. Each reads the observations of one
term through its index and tests the other terms on them. Where no term is rare, one branch scans.
"""

from typing import NamedTuple

from search.database import engine
from search.database.statements import FALSE, Sql, conjunction, joined, sql
from search.query.conditions import Condition
from search.query.finding import MAX_COUNT
from search.query.planner.clauses import NEVER, Clause, Leaf, as_test, compile_condition, leaves_of
from search.query.planner.indexes import ID, NOTHING, count_rows, through_index
from search.query.planner.sample import Sample
from search.query.suppressions import shown_test

_SMALL_ENOUGH_ROWS = 2000
_MANY_ROWS = 30_000
_MANY_BRANCHES, _MOST_BRANCHES = 10, 200
# What other ways of reading cost, as a share of reading the same rows through an index.
_SCAN_COST = 0.3
_ALL_KEYS_COST = 0.03
_KEY_SET_COST = 0.15


class Branch(NamedTuple):
    start: Leaf | None
    """None for a scan."""
    tests: tuple[Clause, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether nearly all that it reads is a match."""
        return all(isinstance(test, Leaf) and test.is_present for test in self.tests)

    @property
    def status_test(self) -> Sql | None:
        """The test that a row is present, if every match must be."""
        return next((t.test for t in self.tests if isinstance(t, Leaf) and t.is_present), None)


class Plan:
    def __init__(self, condition: Condition, *, shown: Sql | None = None) -> None:
        """`shown` stands in for `shown_test()`: TRUE takes in what is suppressed."""
        self.root = compile_condition(condition, shown or shown_test())
        self._sample: Sample | None = None
        self._counted: dict[Leaf, int] = {}
        self._rewritten: dict[Leaf, Sql] = {}
        self.branches = self._choose()
        if self._sample:
            self._spare_lookups(self._sample)

    @property
    def sample(self) -> Sample:
        self._sample = self._sample or Sample(self.root)
        return self._sample

    def cost(self, branches: list[Branch]) -> float:
        """About how many observations they read."""
        sample, total = self.sample, 0.0
        for start, _ in branches:
            if start is None or start.seek is None:
                return _SCAN_COST * sample.table_rows
            total += self._counted.get(start, sample.rows(start))
            total += start.seek.reads_every_key * _ALL_KEYS_COST * sample.table_rows
        return total

    def read(self, branch: Branch, columns: Sql, limit: int | None = None) -> Sql:
        """The matches of one branch, in no order. Branches may overlap."""
        test = conjunction(as_test(clause, self._rewritten) for clause in branch.tests)
        seek = branch.start.seek if branch.start else None
        return through_index(columns, seek, test, limit=limit)

    def rows(self, columns: Sql = ID) -> Sql:
        """Each match once, in no order. The columns must include the id."""
        branches = self.branches or [Branch(None, (NEVER,))]
        reads = (sql("SELECT * FROM ({}) b", self.read(branch, columns)) for branch in branches)
        return joined(" UNION ", reads)

    def _choose(self) -> list[Branch]:
        scan = [Branch(None, (self.root,))]
        branches = self._branches(self.root)
        if branches is None or len(branches) > _MOST_BRANCHES:
            return scan
        is_plain = len(branches) < _MANY_BRANCHES and all(branch.is_plain for branch in branches)
        is_small = all(start in self._counted for start, _ in branches)
        return branches if is_plain or is_small else min(branches, scan, key=self.cost)

    def _branches(self, clause: Clause) -> list[Branch] | None:
        if isinstance(clause, Leaf):
            return [] if clause is NEVER else [Branch(clause)] if clause.seek else None
        options = {member: self._branches(member) for member in clause.members}
        usable = {member: found for member, found in options.items() if found is not None}
        if not clause.is_all:
            is_covered = len(usable) == len(options)
            return [branch for found in usable.values() for branch in found] if is_covered else None
        if not usable:
            return None
        rarest = self._rarest(usable) if len(usable) > 1 else next(iter(usable))
        others = tuple(member for member in clause.members if member is not rarest)
        return [Branch(start, tests + others) for start, tests in usable[rarest]]

    def _rarest(self, options: dict[Clause, list[Branch]]) -> Clause:
        for member, branches in options.items():
            # A host or a hash is often so rare that nothing else need be weighed.
            is_listed = all(start and start.seek and start.seek.is_narrow for start, _ in branches)
            if is_listed and self._count(branches, _SMALL_ENOUGH_ROWS) < _SMALL_ENOUGH_ROWS:
                return member
        costs = {member: self.cost(branches) for member, branches in options.items()}
        best, *others = sorted(costs, key=costs.__getitem__)
        # The sample cannot tell apart terms that it barely met, so those are counted.
        step = self._sample.rows_each if self._sample else 0
        doubtful, fewest = [member for member in others if costs[member] < 2 * step], 5 * step
        for member in [best, *doubtful] if doubtful else ():
            if (
                fewest > _SMALL_ENOUGH_ROWS
                and (size := self._count(options[member], fewest)) < fewest
            ):
                best, fewest = member, size
        return best

    def _count(self, branches: list[Branch], limit: int) -> int:
        total = 0
        for start, _ in branches:
            total += (size := count_rows(self.read(Branch(start), NOTHING, limit - total)))
            if total >= limit:
                break
            if start:
                self._counted[start] = size
        return total

    def _spare_lookups(self, sample: Sample) -> None:
        """Where many observations would each have their name looked up, list the names instead."""
        share_read = min(1, MAX_COUNT / max(1, sample.rows(self.root)))
        rows_read = self.cost(self.branches) * share_read
        tested = {leaf for _, tests in self.branches for t in tests for leaf in leaves_of(t)}
        for leaf in tested if rows_read > _SMALL_ENOUGH_ROWS else ():
            if not (leaf.joins and leaf.seek and leaf.seek.keys):
                continue
            if share_read == 1 and rows_read > _MANY_ROWS and (names := self._names_met(leaf)):
                self._rewritten[leaf] = names
            elif self.cost([Branch(leaf)]) * _KEY_SET_COST < rows_read:
                self._rewritten[leaf] = sql(f"o.{leaf.seek.column} IN ({{}})", leaf.seek.keys)
        self.branches = [
            branch
            for branch in self.branches
            if not any(as_test(test, self._rewritten) == FALSE for test in branch.tests)
        ]

    def _names_met(self, leaf: Leaf) -> Sql | None:
        """The index on directories has their names, so just those can be tested, once each."""
        [(start, _), *others] = self.branches
        seeks = [term.seek.column for term in (start, leaf) if term and term.seek]
        if others or seeks != ["directory_id", "name_id"]:
            return None
        met = sql("SELECT DISTINCT name_id FROM ({}) b", self.read(Branch(start), Sql("o.name_id")))
        # A limit keeps the engines from moving the test inside.
        passing = sql("SELECT name_id AS id FROM ({} LIMIT {}) o WHERE {}", met, 2**62, leaf.test)
        ids = engine().read_ids(passing, MAX_COUNT)
        return None if ids is None else engine().among(Sql("o.name_id"), ids) if ids else FALSE
