"""Rewrite a condition into the form that the planner needs."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from search.backends.sql.tables import column_of
from search.models.names import extension_of
from search.query.conditions import (
    All,
    AnyOf,
    Attribute,
    Between,
    Condition,
    Equals,
    Exposed,
    HasValue,
    InIds,
    InSet,
    Not,
    Pattern,
    ShippedBy,
    Term,
    UnderSuppressedUrl,
    all_of,
    any_of,
)

OWN_HASHES = {Attribute.SHA1: Attribute.OWN_SHA1, Attribute.MD5: Attribute.OWN_MD5}
_OPTIONAL_RELATIONS = {"file": Attribute.FILE_ID, "media_type": Attribute.MEDIA_TYPE_ID}
_SORT_KEYS = {Attribute.SIZE, Attribute.MODIFIED, Attribute.FIRST_SEEN, Attribute.LAST_SEEN}


def normalize(condition: Condition, *, is_negated: bool = False) -> Condition:
    """Push negations down to single tests, and group the tests on each table or column."""
    match condition:
        case Term(condition=inner):
            return normalize(inner, is_negated=is_negated)
        case Not(member):
            return normalize(member, is_negated=not is_negated)
        case All(members) | AnyOf(members):
            # Rules are long, and recur in every search. A list of ids is large, and never recurs.
            has_ids = any(isinstance(member, InIds) for member in members)
            return (_normalize_group if has_ids else _cached_group)(condition, is_negated)
        case Pattern() if extension := as_extension(condition):
            return normalize(extension, is_negated=is_negated)
        case Equals(attribute) | HasValue(attribute) | InSet(attribute) if attribute in OWN_HASHES:
            own = replace(condition, attribute=OWN_HASHES[attribute])
            if is_negated:
                return all_of([_negate(condition), Not(own)])
            # Few rows have their own hash. If none does, `gather` can just count the last branch.
            return any_of([own, condition])
    return _negate(condition) if is_negated else condition


def _normalize_group(group: All | AnyOf, is_negated: bool) -> Condition:
    parts = (normalize(member, is_negated=is_negated) for member in group.members)
    return _group_by_subject(parts, is_all=isinstance(group, All) != is_negated)


_cached_group = lru_cache(maxsize=1024)(_normalize_group)


def as_extension(test: Condition) -> Equals | None:
    """Return a test on the extension column that equals this pattern, if there is one."""
    match test:
        case Pattern(Attribute.NAME, ("", ending)) if ending == f".{extension_of(ending)}":
            return Equals(Attribute.EXTENSION, ending[1:])
    return None


def _negate(test: Condition) -> Condition:
    """Negate a test, in a form that an index can serve."""
    if key := _OPTIONAL_RELATIONS.get(subject_of(test) or ""):
        # From here on, a test on another table holds only where the observation has a row there.
        return AnyOf((Not(HasValue(key)), Not(test)))
    if isinstance(test, Between) and test.attribute in _SORT_KEYS:
        attribute, low, high = test.attribute, test.low, test.high
        below = [Between(attribute, None, low - 1)] if isinstance(low, int) else []
        above = [Between(attribute, high + 1, None)] if isinstance(high, int) else []
        return AnyOf((*below, *above, Not(HasValue(attribute))))
    return Not(test)


def _group_by_subject(parts: Iterable[Condition], *, is_all: bool) -> Condition:
    kind, join = (All, all_of) if is_all else (AnyOf, any_of)
    groups: dict[object, list[Condition]] = {}
    for part in parts:
        for member in part.members if isinstance(part, kind) else [part]:
            # Sets that are joined by OR can no longer be looked up in an index.
            subject = None if isinstance(member, InSet) else subject_of(member)
            group = groups.setdefault(subject or member, [])
            if member not in group:
                group.append(member)
    members = tuple(join(_drop_null_cases(group) if is_all else group) for group in groups.values())
    return members[0] if len(members) == 1 else kind(members)


def _drop_null_cases(tests: list[Condition]) -> list[Condition]:
    """Simplify tests on one column that must all hold.

    A negated range is "below, above or NULL". Beside another range NULL is impossible, and without
    it the test can bound an index read.
    """
    unknown = [Not(HasValue(test.attribute)) for test in tests if isinstance(test, Between)]
    if not unknown:
        return tests  # `any_of` would flatten alternatives that have been grouped by table.
    return [
        any_of(m for m in test.members if m not in unknown) if isinstance(test, AnyOf) else test
        for test in tests
    ]


def subject_of(condition: Condition) -> str | None:
    """Return the one related table or own column that a condition tests, or else None."""
    match condition:
        case ShippedBy():
            return "file"
        case UnderSuppressedUrl():
            return None
        case Exposed():
            raise TypeError("rules are expanded before a query is planned")
        case Not(member) | Term(condition=member):
            return subject_of(member)
        case All(members) | AnyOf(members):
            subjects = set(map(subject_of, members))
            return subjects.pop() if len(subjects) == 1 else None
    if condition.attribute == Attribute.OWNER:
        return None  # Several targets can cover one URL, and each test may hold of another.
    relation, name, _ = column_of(condition.attribute)
    return relation or name
