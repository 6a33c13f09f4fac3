"""Three strategies for finding the first matches of a plan in a sort order.

gather  Read the plan's branches. If they end within the cap on counts, that is every match.
walk    Follow the sort order's index, testing each row. Quick where matches are common, but they
        may all lie at the far end, so a walk goes no further than sorting would cost.
sort    Read every match, and keep the first few.
"""

from typing import NamedTuple

from search.backends.base import MAX_COUNT, SAMPLE_ROWS, Sample
from search.backends.sql.branches import Branch, ids_of
from search.backends.sql.clauses import Group, Leaf, as_test, leaves_of
from search.backends.sql.indexes import ID, NO_COLUMNS, Seek, count_rows, through_index
from search.backends.sql.order import Order
from search.backends.sql.plan import Plan
from search.backends.sql.sample import evenly_spaced_ids
from search.db import dialect
from search.db.common import Row
from search.db.statements import TRUE, Sql, conjunction, disjunction, joined, sql

_FEW_ROWS = 300
# The cost of reading a row by its id, relative to reading it through an index.
_PROBE_COST = 10
_SHORT_WALK_ROWS = 10_000
# A share of the rows that sorting would read. A walk that has failed once is likely to fail again.
_LONG_WALK_SHARE = 0.4
# How many times further a walk may go if the index has every column that it tests.
_INDEX_ONLY_GAIN = 4


class Gathered(NamedTuple):
    total: int | None = None
    """The number of matches, or None if it is over the cap or unknown."""
    ids: list[int] | None = None
    """The ids of all matches, unless it is quicker to find them again than to keep them."""


def gather(plan: Plan, cap: int) -> Gathered:
    """Count the matches up to a cap, and keep their ids if that will help to sort them."""
    found: set[int] = set()
    for branch in plan.branches:
        # No earlier branch found a row, so counting is enough, and the index can do that alone.
        if not found and branch is plan.branches[-1] and _reads_only_matches(branch):
            total = count_rows(plan.read(branch, NO_COLUMNS, cap + 1))
            return Gathered(total if total <= cap else None, None if total else [])
        ids = dialect().read_ids(plan.read(branch, ID), cap)
        found.update(ids or ())
        if ids is None or len(found) > cap:
            return Gathered()
    is_quick_to_find = len(found) > _FEW_ROWS and all(map(_reads_only_matches, plan.branches))
    return Gathered(len(found), None if is_quick_to_find else sorted(found))


def sample_matches(plan: Plan, gathered: Gathered | None = None) -> Sample:
    total, ids = gathered or gather(plan, MAX_COUNT)
    if total is not None:
        return Sample(ids or dialect().read_ids(plan.rows(), 2 * MAX_COUNT) or [], 1)
    step = max(2, max(MAX_COUNT, plan.sample.rows(plan.root)) // SAMPLE_ROWS)
    while True:
        probes = plan.sample.table_rows // step
        if probes * _PROBE_COST < plan.cost(plan.branches):
            probed_ids = evenly_spaced_ids(max(1, probes))
            by_id = Seek("id", dialect().indexed_id_in(ID, list(probed_ids)))
            rows, step = through_index(ID, by_id, as_test(plan.root)), probed_ids.step
        else:
            rows = sql("SELECT id FROM ({}) r WHERE id %% {} = 0", plan.rows(), step)
        # There may be far more matches than was thought.
        if (ids := dialect().read_ids(rows, 10 * SAMPLE_ROWS)) is not None:
            return Sample(ids, step)
        step *= 10


def _reads_only_matches(branch: Branch) -> bool:
    """Whether a branch reads little but matches, and queries no other table."""
    return branch.reads_mostly_matches and not branch.finds_keys


def first_rows(plan: Plan, gathered: Gathered, order: Order, limit: int) -> list[Row]:
    """Return the id and sort value of the first matches, by the cheapest strategy."""
    if gathered.ids is not None:
        by_id = through_index(
            order.columns, Seek("id", dialect().indexed_id_in(ID, gathered.ids)), TRUE
        )
        return _sort([by_id], order, limit) if gathered.ids else []
    if not plan.branches:
        return []
    hosts = _hosts_read(plan) if order.column == "first_seen" else None
    joins = any(leaf.joins for leaf in leaves_of(plan.root))
    short = max(_SHORT_WALK_ROWS // (4 if joins else 1), 5 * limit)
    is_worth_walking = gathered.total is None and (hosts is None or len(hosts) * limit > short / 2)
    is_worth_walking &= Seek(order.column).index_name not in plan.missing_indexes
    if is_worth_walking and (found := _walk(plan, order, limit, short)) is not None:
        return found
    if hosts is not None:
        return _walk_each_host(plan.branches[0], hosts, order, limit)
    far = int(plan.cost(plan.branches) * _LONG_WALK_SHARE) if is_worth_walking else 0
    if all(leaf.fixed_column in Seek(order.column).later_columns for leaf in leaves_of(plan.root)):
        far *= _INDEX_ONLY_GAIN
    if far > 2 * short and (found := _walk(plan, order, limit, far)) is not None:
        return found
    return _sort([plan.read(branch, order.columns) for branch in plan.branches], order, limit)


def _walk(plan: Plan, order: Order, limit: int, max_rows: int) -> list[Row] | None:
    """Follow the sort order's index. Return None if `max_rows` rows held too few matches."""
    root = plan.root
    found: list[Row] = []
    terms = root.members if isinstance(root, Group) and root.is_all else (root,)
    seeks = [term.seek for term in terms if isinstance(term, Leaf) and term.seek]
    bounds = [seek.where for seek in seeks if seek.column == order.column]
    whole = Branch(None, terms)
    column, host, status = order.column, whole.term_fixing("host_id"), whole.term_fixing("status")
    if column == "first_seen" and status and host and len(ids_of(host)) == 1:
        column, bounds = "host_id", [host.test, status.test, *bounds]
    for index_range in order.ranges:
        seek = Seek(column, conjunction([index_range, *bounds]))
        columns = sql("{}, {} AS passes", order.columns, as_test(root))
        rows = through_index(columns, seek, TRUE, order.index_order, max_rows)
        passing = f"SELECT {{}} FROM ({{}}) o WHERE passes LIMIT {limit - len(found):d}"
        found += dialect().fetch_prepared(sql(passing, order.columns, rows))
        if len(found) == limit:
            break
        walked = through_index(NO_COLUMNS, seek, TRUE, order.index_order, max_rows)
        if count_rows(walked) == max_rows:
            return None
    return found


def _hosts_read(plan: Plan) -> list[int] | None:
    """Return the hosts whose index entries the plan reads, if that is all that it reads."""
    [branch, *others] = plan.branches
    host = branch.term_fixing("host_id")
    return ids_of(host) if host and host is branch.start and branch.bounds and not others else None


def _walk_each_host(branch: Branch, hosts: list[int], order: Order, limit: int) -> list[Row]:
    """Take the first rows of each host, which the index on hosts has in this order."""
    test = conjunction(map(as_test, branch.other_tests))
    found: list[Row] = []
    for index_range in order.ranges:
        seek = Seek(
            "host_id",
            conjunction([*(leaf.test for leaf in branch.bounds), index_range]),
            keys=dialect().id_rows(hosts),
        )
        rows = through_index(order.columns, seek, test, order.index_order, limit - len(found))
        found += dialect().fetch_prepared(rows)
        if len(found) == limit:
            break
    return found


def _sort(reads: list[Sql], order: Order, limit: int) -> list[Row]:
    """Read every match and keep the first."""
    beyond = sql("({}) IS TRUE", disjunction(order.ranges))
    first = f"SELECT * FROM ({{}}) o WHERE {{}} ORDER BY {order.full_order} LIMIT {limit:d}"
    rows = sql(first, reads[0], beyond)
    if reads[1:]:
        firsts = (sql("SELECT * FROM ({}) b", sql(first, read, beyond)) for read in reads)
        rows = sql(first, joined(" UNION ", firsts), TRUE)
    return dialect().fetch_prepared(rows)
