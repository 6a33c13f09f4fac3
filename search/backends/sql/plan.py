"""Choose the indexes that a search reads. The databases' own planners choose badly here.

A plan has one or more branches, which together find every match. Each reads the rows of one term
through its index, and tests the other terms on them. If no term is rare, one branch scans the
table.
"""

from functools import cache

from search.backends.base import MAX_COUNT
from search.backends.sql.branches import Branch, ids_of
from search.backends.sql.clauses import (
    NEVER,
    Clause,
    Group,
    Leaf,
    as_test,
    compile_condition,
    leaves_of,
)
from search.backends.sql.indexes import ID, NO_COLUMNS, count_rows, through_index
from search.backends.sql.sample import Sample, related_table_size
from search.db import dialect
from search.db.statements import FALSE, TRUE, Sql, conjunction, joined, sql
from search.query.conditions import Condition
from search.store import indexes

_SMALL_ENOUGH_ROWS = 2000
_MANY_ROWS = 30_000
_MANY_BRANCHES, _MAX_BRANCHES = 10, 200
# The cost of other ways to read rows, relative to reading them through an index.
_SCAN_COST = 0.3
_ALL_KEYS_COST = 0.03
# The cost of a list for each key listed and each key scanned, relative to one lookup.
_LISTED_KEY_COST, _SCANNED_KEY_COST = 0.5, 0.15


class Plan:
    def __init__(self, condition: Condition) -> None:
        self.root = compile_condition(condition)
        self.missing_indexes = set() if indexes.are_built() else indexes.DEFERRED
        self._sample: Sample | None = None
        self._counted: dict[Leaf, int] = {}
        self._rewritten: dict[Leaf, Sql] = {}
        self.branches = self._choose()
        if self._sample:
            self._replace_lookups_with_lists(self._sample)

    @property
    def sample(self) -> Sample:
        self._sample = self._sample or Sample(self.root)
        return self._sample

    def cost(self, branches: list[Branch]) -> float:
        """Estimate how many observations these branches read."""
        sample, total = self.sample, 0.0
        for branch in branches:
            start, entry = branch.start, branch.entry
            if start is None or entry is None:
                return _SCAN_COST * sample.table_rows
            rows = self._counted.get(start, sample.rows(Group(True, (start, *branch.bounds))))
            total += max(rows, len(ids_of(start)))
            total += entry.reads_every_key * _ALL_KEYS_COST * sample.table_rows
        return total

    def read(self, branch: Branch, columns: Sql, limit: int | None = None) -> Sql:
        """Return a query for the matches of one branch, in no order. Branches may overlap."""
        test = conjunction(as_test(clause, self._rewritten) for clause in branch.other_tests)
        return through_index(columns, branch.seek, test, limit=limit)

    def rows(self, columns: Sql = ID) -> Sql:
        """Return a query for each match once, in no order. The columns must include the id."""
        branches = self.branches or [Branch(None, (NEVER,))]
        reads = (sql("SELECT * FROM ({}) b", self.read(branch, columns)) for branch in branches)
        return joined(" UNION ", reads)

    def _choose(self) -> list[Branch]:
        scan = [Branch(None, (self.root,))]
        branches = self._branches(self.root)
        if branches is None or len(branches) > _MAX_BRANCHES:
            return scan
        reads_mostly_matches = len(branches) < _MANY_BRANCHES and all(
            branch.reads_mostly_matches for branch in branches
        )
        is_small = all(branch.start in self._counted for branch in branches)
        return branches if reads_mostly_matches or is_small else min(branches, scan, key=self.cost)

    def _branches(self, clause: Clause) -> list[Branch] | None:
        """Return branches that find all matches of a clause, or None if it needs a scan."""
        if isinstance(clause, Leaf):
            has_index = clause.seek and clause.seek.index_name not in self.missing_indexes
            return [] if clause is NEVER else [Branch(clause)] if has_index else None
        options = {member: self._branches(member) for member in clause.members}
        usable = {member: found for member, found in options.items() if found is not None}
        if not clause.is_all:
            is_covered = len(usable) == len(options)
            return [branch for found in usable.values() for branch in found] if is_covered else None
        if not usable:
            return None
        for member, found in usable.items():
            others = tuple(other for other in clause.members if other is not member)
            usable[member] = [Branch(branch.start, branch.tests + others) for branch in found]
        # A term that narrows another's seek would only read more by itself.
        for [branch] in [found for found in usable.values() if len(found) == 1]:
            if branch.entry and (branch.entry.is_narrow or branch.entry.is_repeatable):
                usable = {m: found for m, found in usable.items() if m not in branch.bounds}
        return usable[self._rarest(usable) if len(usable) > 1 else next(iter(usable))]

    def _rarest(self, options: dict[Clause, list[Branch]]) -> Clause:
        """Of clauses that must all hold, choose the one whose branches read the fewest rows."""
        for member, branches in options.items():
            # A host or a hash is often so rare that the other terms need no estimate.
            is_listed = all(branch.is_narrow for branch in branches)
            if is_listed and self._count(branches, _SMALL_ENOUGH_ROWS) < _SMALL_ENOUGH_ROWS:
                return member
        costs = {member: self.cost(branches) for member, branches in options.items()}
        best, *others = sorted(costs, key=costs.__getitem__)
        # The sample cannot tell apart terms that few of its rows match, so those are counted.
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
        """Count the rows that these branches read, stopping at `limit`."""
        total = 0
        for branch in branches:
            rows = self.read(Branch(branch.start, branch.bounds), NO_COLUMNS, limit - total)
            total += (size := count_rows(rows))
            if total >= limit:
                break
            if branch.start:
                self._counted[branch.start] = size
        return total

    def _replace_lookups_with_lists(self, sample: Sample) -> None:
        """Where it is cheaper, test rows against a list of matching keys.

        Otherwise each row has its name or directory looked up in the related table.
        """
        share_read = min(1, MAX_COUNT / max(1, sample.rows(self.root)))
        rows_read = self.cost(self.branches) * share_read
        tested = {leaf for branch in self.branches for t in branch.tests for leaf in leaves_of(t)}
        keys_in = cache(related_table_size)
        for leaf in tested if rows_read > _SMALL_ENOUGH_ROWS else ():
            seek = leaf.excluded or leaf.seek
            if not (leaf.joins and seek and seek.keys):
                continue
            share = 1 - sample.share(leaf) if leaf.excluded else sample.share(leaf)
            each = share * _LISTED_KEY_COST + seek.reads_every_key * _SCANNED_KEY_COST
            if (
                share_read == 1
                and rows_read > _MANY_ROWS
                and (names := self._test_names_once(leaf))
            ):
                self._rewritten[leaf] = names
            elif each * keys_in(seek.column) < rows_read:
                among = "NOT IN" if leaf.excluded else "IN"
                self._rewritten[leaf] = sql(f"o.{seek.column} {among} ({{}})", seek.keys)
        self.branches = [
            branch
            for branch in self.branches
            if not any(as_test(test, self._rewritten) == FALSE for test in branch.tests)
        ]

    def _test_names_once(self, leaf: Leaf) -> Sql | None:
        """Test each distinct name in the matching directories once, and list the ids.

        The index on directories includes the name's id. Return None if this does not apply.
        """
        [branch, *others] = self.branches
        columns = [seek.column for seek in (branch.entry, leaf.seek) if seek]
        if others or columns != ["directory_id", "name_id"]:
            return None
        rows = through_index(Sql("o.name_id"), branch.seek, TRUE)
        met = sql("SELECT DISTINCT name_id FROM ({}) b", rows)
        # A limit keeps the database from moving the test inside.
        passing = sql("SELECT name_id AS id FROM ({} LIMIT {}) o WHERE {}", met, 2**62, leaf.test)
        ids = dialect().read_ids(passing, MAX_COUNT)
        return None if ids is None else dialect().id_in(Sql("o.name_id"), ids) if ids else FALSE
