"""Find every match of a condition in the database, whichever backend serves searches.

Use these where an answer must be complete and current, or must be joined to other tables. The
caller sets the time budget. Suppressed observations are left out unless they are asked for.
"""

from django.db.models import F

from search.backends.sql.clauses import as_test, compile_condition
from search.backends.sql.indexes import NO_COLUMNS, count_rows
from search.backends.sql.plan import Plan
from search.backends.sql.rule_matching import conditions_met, rules_matching
from search.backends.sql.strategies import sample_matches
from search.backends.suppression import Rows, all_hidden
from search.db import dialect
from search.db.lookups import AnyId, IsObservationWhere
from search.db.statements import Sql, sql
from search.query.conditions import Condition

__all__ = [
    "conditions_met",
    "count_matches",
    "filter_matching",
    "matching_ids",
    "matching_rows",
    "rules_matching",
    "sample_ids",
]

_FEW_MATCHES = 20_000


def matching_rows(
    condition: Condition, columns: str = "o.id", *, include_suppressed: bool = False
) -> Sql:
    """Return a query for each match once, in no order.

    `columns` are those of an observation called `o`, and must include `o.id`.
    """
    return _plan(condition, include_suppressed).rows(Sql(columns))


def matching_ids(
    condition: Condition, limit: int = 2**31, *, include_suppressed: bool = False
) -> list[int] | None:
    """Return the ids of the matches, in no order, or None if there are more than `limit`."""
    return dialect().read_ids(
        matching_rows(condition, include_suppressed=include_suppressed), limit
    )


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


def filter_matching(rows: Rows, condition: Condition) -> Rows:
    """Keep the rows whose `observation` matches. Suppressed ones are the caller's to leave out."""
    if (ids := matching_ids(condition, _FEW_MATCHES, include_suppressed=True)) is not None:
        return rows.filter(AnyId(F("observation_id"), ids))
    test = as_test(compile_condition(condition))
    return rows.filter(IsObservationWhere(F("observation_id"), test))
