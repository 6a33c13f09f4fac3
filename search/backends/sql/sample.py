"""Estimate how many rows pass each part of a query, from a few hundred observations."""

from search.backends.sql.clauses import Clause, Leaf, leaves_of
from search.backends.sql.tables import table_of
from search.db import dialect
from search.db.statements import Sql, joined, sql

SAMPLE_SIZE = 256
_LEAVES_PER_STATEMENT = 500


def evenly_spaced_ids(count: int) -> range:
    """Return ids from all over the table.

    Similar rows are stored in runs, so even spacing gives a better sample than chance.
    """
    ends = "(SELECT min(id) FROM search_observation), (SELECT max(id) FROM search_observation)"
    [(first, last)] = dialect().fetch_prepared(Sql(f"SELECT {ends}"))
    return range(0) if first is None else range(first, last + 1, (last - first) // count + 1)


def related_table_size(column: str) -> int:
    """Estimate the rows in the table that this foreign key points to."""
    table = table_of(column.removesuffix("_id"))
    return int(dialect().fetch_prepared(Sql(f"SELECT max(id) FROM {table}"))[0][0] or 0)


class Sample:
    def __init__(self, root: Clause) -> None:
        ids = evenly_spaced_ids(SAMPLE_SIZE)
        among = dialect().indexed_id_in(Sql("o.id"), list(ids))
        leaves = list(leaves_of(root))
        self.rows_each = ids.step
        """How many observations each sampled one stands for."""
        self._passing: dict[Leaf, set[int]] = {}
        for start in range(0, len(leaves), _LEAVES_PER_STATEMENT):
            some = leaves[start : start + _LEAVES_PER_STATEMENT]
            tests = joined(", ", (leaf.test for leaf in some))
            asked = sql("SELECT o.id, {} FROM search_observation o WHERE {}", tests, among)
            rows = dialect().fetch_prepared(asked)
            self.table_rows = len(rows) * self.rows_each
            for place, leaf in enumerate(some, 1):
                self._passing[leaf] = {row[0] for row in rows if row[place]}

    def rows(self, clause: Clause) -> int:
        """Estimate how many observations pass."""
        return len(self._passed(clause)) * self.rows_each

    def share(self, clause: Clause) -> float:
        return self.rows(clause) / max(1, self.table_rows)

    def _passed(self, clause: Clause) -> set[int]:
        if isinstance(clause, Leaf):
            return self._passing[clause]
        sets = map(self._passed, clause.members)
        return set.intersection(*sets) if clause.is_all else set().union(*sets)
