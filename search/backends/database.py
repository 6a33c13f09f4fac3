"""Find every match of a condition in the database, whichever backend serves searches.

Use these where an answer must be complete and current, or must be joined to other tables. The
caller sets the time budget. Suppressed observations are left out unless they are asked for.
"""

from search.backends.sql.indexes import NO_COLUMNS, count_rows
from search.backends.sql.plan import Plan
from search.backends.sql.rule_matching import rules_matching
from search.backends.sql.strategies import sample_matches
from search.backends.suppression import all_hidden
from search.db import dialect
from search.db.statements import Sql, sql
from search.query.conditions import Condition

__all__ = ["count_matches", "matching_ids", "matching_rows", "rules_matching", "sample_ids"]


def matching_rows(
    condition: Condition, columns: str = "o.id", *, include_suppressed: bool = False
) -> Sql:
    """Return a query for each match once, in no order.

    `columns` are those of an observation called `o`, and must include `o.id`.
    """
    return _plan(condition, include_suppressed).rows(Sql(columns))


def matching_ids(condition: Condition, limit: int = 2**31) -> list[int] | None:
    """Return the ids of the matches, in no order, or None if there are more than `limit`."""
    return dialect().read_ids(matching_rows(condition), limit)


def count_matches(
    condition: Condition, limit: int = 2**62, *, include_suppressed: bool = False
) -> int:
    """Count the matches, stopping at `limit`."""
    plan = _plan(condition, include_suppressed)
    if len(plan.branches) == 1:
        # There are no duplicates to remove, so an index may be able to answer alone.
        return count_rows(plan.read(plan.branches[0], NO_COLUMNS, limit))
    return count_rows(sql(f"{{}} LIMIT {limit:d}", plan.rows()))


def sample_ids(condition: Condition) -> tuple[list[int], int]:
    """Return the ids of an even sample of the matches, and how many matches each stands for."""
    return sample_matches(_plan(condition, include_suppressed=False))


def _plan(condition: Condition, include_suppressed: bool) -> Plan:
    return Plan(condition if include_suppressed else all_hidden().exclude_from(condition))
