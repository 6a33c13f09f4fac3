"""Describe a plan for `search --explain`."""

from collections.abc import Iterator

from django.db import connection

from search.backends.base import MAX_COUNT
from search.backends.sql.branches import Branch
from search.backends.sql.indexes import ID, Seek
from search.backends.sql.order import Order
from search.backends.sql.plan import Plan
from search.values.text import counted


def explain_plan(plan: Plan, order: Order) -> Iterator[str]:
    yield f"Database: {connection.display_name}"
    if not plan.branches:
        yield "Plan: nothing can match, so no observation is read."
        return
    for number, branch in enumerate(plan.branches, 1):
        statement = plan.read(branch, ID)
        yield f"Branch {number} of {len(plan.branches)}: {_describe(branch)}."
        yield f"  SQL: {' '.join(statement.text.split())}"
        yield f"  Parameters: {', '.join(map(_literal, statement.parameters)) or 'none'}"
    sample = plan.sample
    matching, sampled = sample.rows(plan.root), sample.table_rows
    yield (
        f"Sample: {matching // sample.rows_each:,} of {sampled // sample.rows_each:,} observations "
        f"match, and each stands for {sample.rows_each:,}."
    )
    yield (
        f"Order: up to {MAX_COUNT:,} matches are counted and sorted. With more, it follows "
        f"{Seek(order.column).index_name} or a host's own index, if that costs less than sorting."
    )


def _describe(branch: Branch) -> str:
    seek = branch.seek
    if seek is None:
        return "scan the whole table"
    words = "read by id" if seek.column == "id" else f"read the index {seek.index_name}"
    if seek.ids is not None:
        words += f" at {counted(len(seek.ids), 'key')}"
    elif seek.reads_every_key:
        words += ", at keys found by scanning another table"
    elif seek.keys:
        words += ", at keys found by a subquery"
    if tests := len(branch.other_tests):
        words += f", then check {counted(tests, 'more condition')} on each row"
    return words


def _literal(value: object) -> str:
    return f"x'{value.hex()}'" if isinstance(value, bytes) else repr(value)
