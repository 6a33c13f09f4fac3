"""Count the matches of each exposure rule."""

from typing import NamedTuple

from search.backends import base
from search.backends.base import Count
from search.backends.router import Router, Search
from search.backends.sql.plan import Plan
from search.backends.sql.sets import is_open_finding
from search.backends.suppression import Hidden
from search.db import dialect
from search.db.remembering import remembering
from search.db.statements import Sql, conjunction, sql
from search.models import Rule
from search.query.budget import Budget
from search.query.conditions import EVERYTHING, Attribute, Exposed, InIds, Term, all_of
from search.query.reader import Query
from search.query.rules import ActiveRules, active_rules

_MOST_HIDDEN_FILES_LISTED = 100_000


class RuleCount(NamedTuple):
    rule: Rule
    files: int
    is_exact: bool


def count_by_rule(query: Query, budget: Budget | None = None) -> list[RuleCount]:
    """Count each active rule's matches within a query, the most severe rule first."""

    def count(search: Search) -> list[RuleCount]:
        active = active_rules()
        known = _count_findings(query, search, active)
        return [
            RuleCount(rule, *(known.get(rule.pk) or _count_matches(search, rule)))
            for rule in active.rules
        ]

    with remembering():
        return Router(query, gives_hint=False).run(count, budget)


def _count_matches(search: Search, rule: Rule) -> Count:
    return search.backend.count(all_of([search.condition, Exposed((rule.name,))]))


def _count_findings(query: Query, search: Search, active: ActiveRules) -> dict[int, Count]:
    """Count for the whole index or one host, in one pass over the open findings and no file.

    Return nothing for any other query, or if the findings are behind.
    """
    match query.explicit:
        case Term(condition=InIds(Attribute.HOST_ID, ids)):
            tests = [dialect().indexed_id_in(Sql("f.host_id"), list(ids))]
            is_behind = not active.changed_hosts.isdisjoint(ids)
        case whole if whole == EVERYTHING and not (query.uses_status or query.uses_refused):
            tests, is_behind = [], bool(active.changed_hosts)
        case _:
            return {}
    if is_behind or not active.followed or (visible := _is_visible(search.hidden)) is None:
        return {}
    rule_ids = [rule.pk for rule in active.followed]
    is_open = is_open_finding(rule_ids)
    rows = sql(
        "SELECT f.rule_id, count(DISTINCT f.observation_id) FROM search_finding f "
        "WHERE {} GROUP BY f.rule_id",
        conjunction([*tests, sql("({}) IS TRUE", is_open) if tests else is_open, *visible]),
    )
    totals = dict.fromkeys(rule_ids, 0) | dict(rows.fetch())
    return {key: Count.capped(n if n <= base.MAX_COUNT else None) for key, n in totals.items()}


def _is_visible(hidden: Hidden) -> list[Sql] | None:
    """Return tests that a finding called `f` is not suppressed, or None if too many files are."""
    keys = {"host_id": hidden.hosts}
    if not (rest := hidden._replace(hosts=[])).is_empty:
        ids = dialect().read_ids(Plan(rest.condition).rows(), _MOST_HIDDEN_FILES_LISTED)
        if ids is None:
            return None
        keys["observation_id"] = ids
    return [
        sql("NOT ({})", dialect().id_in(Sql(f"f.{key}"), ids)) for key, ids in keys.items() if ids
    ]
