"""Find the exposure rules that match some observations."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from itertools import compress
from typing import TypeVar

from search.backends.sql.clauses import as_test, compile_normalized
from search.backends.sql.indexes import ID
from search.backends.sql.normalize import normalize, subject_of
from search.backends.sql.sets import is_open_finding
from search.backends.sql.tables import PATH_PARTS, column_of, row_test
from search.db import dialect
from search.db.statements import Sql, conjunction, disjunction, joined, sql
from search.models import Rule
from search.query.conditions import (
    All,
    AnyOf,
    Between,
    Condition,
    Equals,
    HasValue,
    Not,
    Pattern,
    Term,
)
from search.query.rules import ActiveRules, active_rules, expand_rules
from search.values.record import Status

K = TypeVar("K")


def rules_matching(ids: list[int], *, are_present: bool = False) -> dict[int, list[Rule]]:
    """Map each of these observations that some rule reports to those rules.

    `are_present` saves a query, if the caller knows that they all are.
    """
    if not ids:
        return {}
    active, unfollowed = active_rules(), set[int]()
    if active.changed_hosts or not are_present:
        rows = sql(
            f"SELECT o.id FROM search_observation o WHERE {{}} AND "
            f"(o.status <> {Status.PRESENT:d} OR {{}}) IS TRUE",
            dialect().indexed_id_in(ID, ids),
            dialect().id_in(Sql("o.host_id"), sorted(active.changed_hosts)),
        )
        unfollowed = {row_id for (row_id,) in dialect().fetch_prepared(rows)}
    others = [rule for rule in active.rules if rule not in active.followed]
    found = defaultdict(set, _with_open_findings([i for i in ids if i not in unfollowed], active))
    for some, rules in ((unfollowed, active.followed), (ids, others)):
        conditions = {rule.pk: active.conditions[rule].reported for rule in rules if some}
        for row_id, rule_ids in conditions_met(some, conditions).items():
            found[row_id].update(rule_ids)
    in_order = cache(lambda keys: [rule for rule in active.rules if rule.pk in keys])
    return {row_id: in_order(frozenset(keys)).copy() for row_id, keys in found.items()}


def _with_open_findings(ids: list[int], active: ActiveRules) -> dict[int, set[int]]:
    found = defaultdict(set)
    if ids and active.followed:
        rows = sql(
            "SELECT f.observation_id, f.rule_id FROM search_finding f WHERE {} AND ({}) IS TRUE",
            dialect().indexed_id_in(Sql("f.observation_id"), ids),
            is_open_finding([rule.pk for rule in active.followed]),
        )
        for row_id, rule_id in dialect().fetch_prepared(rows):
            found[row_id].add(rule_id)
    return found


def conditions_met(ids: Collection[int], conditions: Mapping[K, Condition]) -> dict[int, list[K]]:
    """Map each observation that meets some of the conditions to their keys, in one query.

    Suppressed observations are included.
    """
    if not (ids and conditions):
        return {}
    rows = sql(
        "SELECT o.id, {} FROM search_observation o "
        "LEFT JOIN search_file t ON t.id = o.file_id "
        "LEFT JOIN search_name name ON name.id = o.name_id "
        "LEFT JOIN search_directory directory ON directory.id = o.directory_id WHERE {}",
        joined(", ", map(_test_of, conditions.values())),
        dialect().indexed_id_in(ID, list(ids)),
    ).fetch()
    return {row[0]: list(compress(conditions, row[1:])) for row in rows if any(row[1:])}


def _test_of(condition: Condition) -> Sql:
    return _fixed_test(condition) or _on_joined_row(normalize(expand_rules(condition)))


@lru_cache(maxsize=256)
def _fixed_test(condition: Condition) -> Sql | None:
    """Compile a condition once, unless its SQL depends on what the database holds."""
    return _on_joined_row(normalize(condition)) if _is_fixed(condition) else None


def _is_fixed(condition: Condition) -> bool:
    match condition:
        case Term(condition=member) | Not(member):
            return _is_fixed(member)
        case All(members) | AnyOf(members):
            return all(map(_is_fixed, members))
        case Equals(attribute) | Between(attribute) | Pattern(attribute) | HasValue(attribute):
            return column_of(attribute).relation in ("", "file", *PATH_PARTS)
    return False


def _on_joined_row(condition: Condition) -> Sql:
    """Compile a rule against the joined name, directory and file, which all rules share."""
    subject = subject_of(condition)
    if subject in PATH_PARTS:
        return row_test(condition, subject, is_for_one_row=True)
    if subject == "file":
        return conjunction([Sql("t.id IS NOT NULL"), row_test(condition, is_for_one_row=True)])
    if isinstance(condition, All | AnyOf) and subject is None:
        tests = map(_on_joined_row, condition.members)
        return conjunction(tests) if isinstance(condition, All) else disjunction(tests)
    return as_test(compile_normalized(condition))
