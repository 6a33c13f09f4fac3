"""Three ways from a plan to its first rows in a sort order.

gather  Read the plan's branches. If they end within the cap on counts, that is every match.
walk    Follow the sort order's index, testing each row. Quick where matches are common, but they
        may all lie at the far end, so a walk goes no further than sorting would cost.
sort    Read every match, and keep the first few.
"""

from typing import NamedTuple

from search.backends.base import MAX_COUNT
from search.backends.sql.branches import Branch, ids_of
from search.backends.sql.clauses import Group, Leaf, as_test, leaves_of
from search.backends.sql.indexes import ID, NOTHING, Seek, count_rows, through_index
from search.backends.sql.order import Order
from search.backends.sql.plan import Plan
from search.backends.sql.sample import spread_ids
from search.db import dialect
from search.db.common import Row
from search.db.statements import TRUE, Sql, conjunction, disjunction, joined, sql

_SPREAD_SIZE = 3000
_FEW_ROWS = 300
# Of reading a row by its id, in rows read through an index.
_PROBE_COST = 6
_SHORT_WALK_ROWS = 10_000
# Of what sorting would read. A walk that has failed once is likely to fail again.
_LONG_WALK_SHARE = 0.4
# How much further it may go if the index has all that it tests.
_INDEX_ONLY_GAIN = 4


class Gathered(NamedTuple):
    total: int | None = None
    """None if there are more than the cap, or there was no time to find out."""
    ids: list[int] | None = None
    """All of them, unless they are quicker to find again than to pass around."""


def gather(plan: Plan, cap: int) -> Gathered:
    found: set[int] = set()
    for branch in plan.branches:
        # With nothing to overlap, it need only be counted, which its index can do alone.
        if not found and branch is plan.branches[-1] and _reads_only_matches(branch):
            total = count_rows(plan.read(branch, NOTHING, cap + 1))
            return Gathered(total if total <= cap else None, None if total else [])
        ids = dialect().read_ids(plan.read(branch, ID), cap)
        found.update(ids or ())
        if ids is None or len(found) > cap:
            return Gathered()
    is_quick_to_find = len(found) > _FEW_ROWS and all(map(_reads_only_matches, plan.branches))
    return Gathered(len(found), None if is_quick_to_find else sorted(found))


def some_ids(plan: Plan) -> tuple[list[int], int]:
    """All matches if they are few, or else an even spread; and how many each stands for."""
    total, ids = gather(plan, MAX_COUNT)
    if total is not None:
        return ids or dialect().read_ids(plan.rows(), 2 * MAX_COUNT) or [], 1
    step = max(2, max(MAX_COUNT, plan.sample.rows(plan.root)) // _SPREAD_SIZE)
    while True:
        probes = plan.sample.table_rows // step
        if probes * _PROBE_COST < plan.cost(plan.branches):
            facet_counts = spread_ids(max(1, probes))
            by_id = Seek("id", dialect().indexed_id_in(ID, list(facet_counts)))
            rows, step = through_index(ID, by_id, as_test(plan.root)), facet_counts.step
        else:
            rows = sql("SELECT id FROM ({}) r WHERE id %% {} = 0", plan.rows(), step)
        # There may be far more matches than was thought.
        if (ids := dialect().read_ids(rows, 10 * _SPREAD_SIZE)) is not None:
            return ids, step
        step *= 10


def _reads_only_matches(branch: Branch) -> bool:
    """Or little else, with nothing to look up on the way."""
    return branch.is_plain and not branch.finds_keys


def first_rows(plan: Plan, gathered: Gathered, order: Order, wanted: int) -> list[Row]:
    """Return the id and sort value of the first matches, by the cheapest strategy."""
    if gathered.ids is not None:
        by_id = through_index(
            order.columns, Seek("id", dialect().indexed_id_in(ID, gathered.ids)), TRUE
        )
        return _sort([by_id], order, wanted) if gathered.ids else []
    if not plan.branches:
        return []
    hosts = _hosts_read(plan) if order.column == "first_seen" else None
    joins = any(leaf.joins for leaf in leaves_of(plan.root))
    short = max(_SHORT_WALK_ROWS // (4 if joins else 1), 5 * wanted)
    is_worth_walking = gathered.total is None and (hosts is None or len(hosts) * wanted > short / 2)
    if is_worth_walking and (found := _walk(plan, order, wanted, short)) is not None:
        return found
    if hosts is not None:
        return _walk_each_host(plan.branches[0], hosts, order, wanted)
    far = int(plan.cost(plan.branches) * _LONG_WALK_SHARE) if is_worth_walking else 0
    if all(leaf.pins in Seek(order.column).later_columns for leaf in leaves_of(plan.root)):
        far *= _INDEX_ONLY_GAIN
    if far > 2 * short and (found := _walk(plan, order, wanted, far)) is not None:
        return found
    return _sort([plan.read(branch, order.columns) for branch in plan.branches], order, wanted)


def _walk(plan: Plan, order: Order, wanted: int, most_rows: int) -> list[Row] | None:
    """None if that many rows were not enough."""
    root = plan.root
    found: list[Row] = []
    terms = root.members if isinstance(root, Group) and root.is_all else (root,)
    seeks = [term.seek for term in terms if isinstance(term, Leaf) and term.seek]
    bounds = [seek.where for seek in seeks if seek.column == order.column]
    whole = Branch(None, terms)
    column, host, status = order.column, whole.pinning("host_id"), whole.pinning("status")
    if column == "first_seen" and status and host and len(ids_of(host)) == 1:
        column, bounds = "host_id", [host.test, status.test, *bounds]
    for stretch in order.stretches:
        seek = Seek(column, conjunction([stretch, *bounds]))
        columns = sql("{}, {} AS passes", order.columns, as_test(root))
        rows = through_index(columns, seek, TRUE, order.in_index, most_rows)
        passing = f"SELECT {{}} FROM ({{}}) o WHERE passes LIMIT {wanted - len(found):d}"
        found += dialect().fetch_prepared(sql(passing, order.columns, rows))
        if len(found) == wanted:
            break
        walked = through_index(NOTHING, seek, TRUE, order.in_index, most_rows)
        if count_rows(walked) == most_rows:
            return None
    return found


def _hosts_read(plan: Plan) -> list[int] | None:
    [branch, *others] = plan.branches
    host = branch.pinning("host_id")
    return ids_of(host) if host and host is branch.start and branch.bounds and not others else None


def _walk_each_host(branch: Branch, hosts: list[int], order: Order, wanted: int) -> list[Row]:
    """The index on hosts has each one's rows of one status in this order already."""
    test = conjunction(map(as_test, branch.other_tests))
    found: list[Row] = []
    for stretch in order.stretches:
        seek = Seek(
            "host_id",
            conjunction([*(leaf.test for leaf in branch.bounds), stretch]),
            keys=dialect().id_rows(hosts),
        )
        rows = through_index(order.columns, seek, test, order.in_index, wanted - len(found))
        found += dialect().fetch_prepared(rows)
        if len(found) == wanted:
            break
    return found


def _sort(reads: list[Sql], order: Order, wanted: int) -> list[Row]:
    beyond = sql("({}) IS TRUE", disjunction(order.stretches))
    first = f"SELECT * FROM ({{}}) o WHERE {{}} ORDER BY {order.in_full} LIMIT {wanted:d}"
    rows = sql(first, reads[0], beyond)
    if reads[1:]:
        firsts = (sql("SELECT * FROM ({}) b", sql(first, read, beyond)) for read in reads)
        rows = sql(first, joined(" UNION ", firsts), TRUE)
    return dialect().fetch_prepared(rows)
