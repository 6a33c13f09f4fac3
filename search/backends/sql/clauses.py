"""Compile a condition to SQL tests on an observation called `o`, with the indexes that can help."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from search.backends.sql.indexes import Seek
from search.backends.sql.normalize import normalize, subject_of
from search.backends.sql.sets import members_of
from search.backends.sql.tables import PATH_PARTS, column_test, row_test, table_of, trigram_patterns
from search.db import dialect
from search.db.statements import FALSE, TRUE, Sql, conjunction, disjunction, joined, sql
from search.models.observation import USUAL_VALUES
from search.query.conditions import (
    IS_PRESENT,
    All,
    AnyOf,
    Attribute,
    Between,
    Condition,
    Equals,
    Excluding,
    HasValue,
    InIds,
    InSet,
    InspectedWith,
    Not,
    OpenFindings,
    Pattern,
    Predicate,
    UnderSuppressedUrl,
    all_of,
)
from search.query.rules import expand_rules
from search.values.record import FILE_COLUMNS, OBSERVATION_COLUMNS

_FEW_IDS = 4000
_SMALL_TABLES = {"host", "media_type"}
_RELATIONS = {*PATH_PARTS, *_SMALL_TABLES, "file"}
_SPARSE_COLUMNS = {"own_sha1", "own_md5", "expected_id", "refusal"}
_SPARSE_COLUMNS |= {column.name for column in OBSERVATION_COLUMNS}
_INDEXED_COLUMNS = {"size", "modified", "first_seen", "last_seen", "file_id", "media_type_id"}
_INDEXED_COLUMNS |= {"extension"}
_KEYED = {Attribute.SHA256, Attribute.SHA1, Attribute.MD5}
_KEYED |= {Attribute.NAME_BYTES, Attribute.DIRECTORY_BYTES}
_INDEXED_IN_FILE = {Attribute(column.name) for column in FILE_COLUMNS}
# The SQL form of the comparison that `search.values.locations` makes with keys.
_UNDER_SUPPRESSED_URL = """EXISTS (
    SELECT 1 FROM search_host h CROSS JOIN search_directory d CROSS JOIN search_suppression s
    WHERE h.id = o.host_id AND d.id = o.directory_id AND s.host_name = h.name AND s.kind = 'url'
    AND {} AND (s.port = o.port OR s.port IS NULL AND o.port IN (80, 443))
    AND (s.folder <> '' AND s.folder = substr(d.text, 1, length(s.folder))
        OR s.directory = d.text AND s.query = o.query_string
        AND s.name = (SELECT n.text FROM search_name n WHERE n.id = o.name_id)))"""


@dataclass(frozen=True, eq=False)
class Leaf:
    """One SQL test."""

    test: Sql
    seek: Seek | None = None
    """The index read that finds exactly the rows that pass, if there is one."""
    joins: bool = False
    """Whether the test looks up a row of another table for each observation."""
    is_present: bool = False
    """Whether it tests only that the file is present, which nearly all are."""
    implies_present: bool = False
    fixed_column: str = ""
    """The column that it limits to one value, or to the ids of its seek."""
    excluded: Seek | None = None
    """For a negated test on another table, the keys that fail it. They are usually few."""


@dataclass(frozen=True, eq=False)
class Group:
    """An AND or an OR of clauses."""

    is_all: bool
    members: tuple["Clause", ...]


Clause = Leaf | Group
ALWAYS, NEVER = Leaf(TRUE), Leaf(FALSE)


def compile_condition(condition: Condition) -> Clause:
    """Compile a condition. This queries the database, to look up small sets of ids in advance."""
    terms = condition.members if isinstance(condition, All) else (condition,)
    planned = all_of(term for term in terms if not isinstance(term, Excluding))
    clauses = [compile_normalized(normalize(expand_rules(planned)))]
    clauses += [_negation(compile_normalized(t.member)) for t in terms if isinstance(t, Excluding)]
    return _group(True, iter(clauses)) if clauses[1:] else clauses[0]


def leaves_of(clause: Clause) -> Iterator[Leaf]:
    if isinstance(clause, Leaf):
        yield clause
    else:
        for member in clause.members:
            yield from leaves_of(member)


def as_test(clause: Clause, rewritten: Mapping[Leaf, Sql] = {}) -> Sql:
    """Return a clause as one SQL expression, with replacements for some of its leaves."""
    if isinstance(clause, Leaf):
        return rewritten.get(clause, clause.test)
    tests = (as_test(member, rewritten) for member in clause.members)
    return conjunction(tests) if clause.is_all else disjunction(tests)


def compile_normalized(condition: Condition) -> Clause:
    """Compile a condition that `normalize` has returned."""
    subject = subject_of(condition)
    if subject in _RELATIONS:
        return _compile_related(subject, condition)
    match condition:
        case InIds(ids=ids) if subject:
            return _compile_ids(subject, list(ids))
        case InSet(Attribute.ID, source) if not isinstance(source, InspectedWith):
            leaf = _compile_members(members_of(condition))
            is_open = isinstance(source, OpenFindings) and leaf is not NEVER
            return replace(leaf, implies_present=True) if is_open else leaf
        case AnyOf(members) if subject == "extension" and all(type(m) is Equals for m in members):
            values = joined(", ", (sql("{}", m.value) for m in members if isinstance(m, Equals)))
            test = sql("o.extension IN ({})", values)
            return Leaf(test, Seek("extension", test, is_repeatable=True))
        case All(members) if subject and all(isinstance(member, Between) for member in members):
            return _compile_own(subject, *members)
        case All(members) | AnyOf(members):
            return _group(isinstance(condition, All), map(compile_normalized, members))
    if subject:
        return _compile_own(subject, condition)
    if isinstance(condition, Not):
        return _negation(_compile_url(condition.member))
    return _compile_url(condition)


def _negation(clause: Clause) -> Leaf:
    return Leaf(sql("({}) IS NOT TRUE", as_test(clause)), joins=True)


def _group(is_all: bool, clauses: Iterator[Clause]) -> Clause:
    """Combine clauses, flattening nested groups and simplifying constant members."""
    neutral, deciding = (ALWAYS, NEVER) if is_all else (NEVER, ALWAYS)
    members: list[Clause] = []
    for clause in clauses:
        if clause is deciding:
            return deciding
        if isinstance(clause, Group) and clause.is_all == is_all:
            members += clause.members
        elif clause is not neutral:
            members.append(clause)
    if is_all and any(isinstance(m, Leaf) and m.implies_present for m in members):
        members = [m for m in members if not (isinstance(m, Leaf) and m.is_present)]
    # Both databases test in the order written, so the cheap tests go first.
    members.sort(key=lambda member: sum(leaf.joins for leaf in leaves_of(member)))
    return Group(is_all, tuple(members)) if members[1:] else members[0] if members else neutral


def _compile_related(relation: str, condition: Condition) -> Leaf:
    """Compile tests on a related table. If few of its rows pass, use their ids."""
    seek = _seek_by_keys(relation, condition)
    if seek.keys and not seek.reads_every_key:
        ids = dialect().read_ids(seek.keys, _FEW_IDS)
        if ids is not None:
            return _compile_ids(seek.column, ids)
    test = row_test(condition, is_for_one_row=True)
    opposite = _positive_form(condition)
    return Leaf(
        sql(f"(SELECT {{}} FROM {table_of(relation)} t WHERE t.id = o.{seek.column})", test),
        seek,
        joins=True,
        excluded=_seek_by_keys(relation, opposite) if opposite else None,
    )


def _seek_by_keys(relation: str, condition: Condition) -> Seek:
    is_keyed = _is_keyed(condition)
    patterns = trigram_patterns(condition) if relation in PATH_PARTS and not is_keyed else []
    return Seek(
        f"{relation}_id",
        keys=dialect().matching_ids(table_of(relation), row_test(condition), patterns),
        reads_every_key=not (is_keyed or patterns or relation in _SMALL_TABLES),
    )


def _positive_form(condition: Condition) -> Condition | None:
    """Return the opposite of a condition made only of negations, or else None."""
    match condition:
        case Not(member):
            return member
        case All(members) | AnyOf(members):
            opposites = tuple(filter(None, map(_positive_form, members)))
            if len(opposites) == len(members):
                return AnyOf(opposites) if isinstance(condition, All) else All(opposites)
    return None


def _compile_members(members: Sql) -> Leaf:
    """Compile a set of observations, from a query for their ids as `observation_id`."""
    rows = sql("FROM ({}) m", members)
    if (
        ids := dialect().read_ids(sql("SELECT observation_id AS id {}", rows), _FEW_IDS)
    ) is not None:
        return _compile_ids("id", sorted(set(ids)))
    return Leaf(
        sql("EXISTS (SELECT 1 {} WHERE m.observation_id = o.id)", rows),
        Seek("id", keys=sql("SELECT DISTINCT observation_id AS id {}", rows)),
        joins=True,
    )


def _compile_ids(column: str, ids: list[int]) -> Leaf:
    seek = Seek(column, dialect().indexed_id_in(Sql(f"o.{column}"), ids), ids=ids)
    fixed_column = column if column == "host_id" else ""
    return (
        Leaf(dialect().id_in(Sql(f"o.{column}"), ids), seek, fixed_column=fixed_column)
        if ids
        else NEVER
    )


def _is_keyed(condition: Condition) -> bool:
    """Whether an ordinary index of the related table can find the rows that pass."""
    match condition:
        case All(members):
            return any(map(_is_keyed, members))
        case AnyOf(members):
            return all(map(_is_keyed, members))
    if isinstance(condition, Predicate) and condition.attribute in _INDEXED_IN_FILE:
        return not isinstance(condition, Pattern)
    return isinstance(condition, Equals | InSet) and condition.attribute in _KEYED


def _compile_own(column: str, *conditions: Condition) -> Leaf:
    """Compile tests on one of the observation's own columns."""
    test = conjunction(map(_own_test, conditions))
    first = conditions[0]
    is_range = isinstance(first, Predicate)
    fixed_column = column if isinstance(first, Equals) else ""
    if column in _INDEXED_COLUMNS and (is_range or first == Not(HasValue(Attribute(column)))):
        return Leaf(
            test, Seek(column, test, is_repeatable=bool(fixed_column)), fixed_column=fixed_column
        )
    if column in _SPARSE_COLUMNS and isinstance(first, InSet | Pattern):
        # Read the whole index, which has only the few rows with a value.
        return Leaf(test, Seek(column, sql(f"o.{column} IS NOT NULL AND ({{}}) IS TRUE", test)))
    if column in _SPARSE_COLUMNS and is_range:
        return Leaf(test, Seek(column, test))
    # A partial index is used only by a query that repeats its condition.
    usual = USUAL_VALUES.get(column)
    if usual and not any(all(_accepts(c, value) for c in conditions) for value in usual):
        unusual = (Sql(f"NOT (o.{column} = {value})") for value in usual)
        return Leaf(test, Seek(column, conjunction([*unusual, test])), fixed_column=fixed_column)
    is_present = first == IS_PRESENT
    return Leaf(test, is_present=is_present, fixed_column=fixed_column)


def _own_test(condition: Condition) -> Sql:
    match condition:
        case Not(HasValue(attribute)):
            return Sql(f"o.{subject_of(HasValue(attribute))} IS NULL")
        case Not(member):
            return sql("({}) IS NOT TRUE", _own_test(member))
    assert isinstance(condition, Predicate)
    return column_test(condition, "o")


def _accepts(condition: Condition, value: int) -> bool:
    """Whether a column with this value may pass the condition."""
    match condition:
        case Not(member):
            return not _accepts(member, value)
        case Equals():
            return condition.value == value
        case Between(low=int() | None as low, high=int() | None as high):
            return (low is None or low <= value) and (high is None or value <= high)
    return True


def _compile_url(condition: Condition) -> Clause:
    """Compile a test that the URL lies under a suppressed URL, or under a target."""
    if isinstance(condition, UnderSuppressedUrl):
        only = condition.suppression_id
        chosen = TRUE if only is None else sql("s.id = {}", only)
        return Leaf(sql(_UNDER_SUPPRESSED_URL, chosen), joins=True)
    assert isinstance(condition, Equals | Pattern | HasValue)
    targets = sql("FROM search_target t WHERE {}", column_test(condition, "t"))
    hosts = sql("SELECT id FROM search_host WHERE name IN (SELECT t.host_name {})", targets)
    # A target on the default port covers both schemes, since a server may upgrade to https.
    covered = sql(
        "EXISTS (SELECT 1 FROM search_host h, search_directory d "
        "WHERE h.id = o.host_id AND d.id = o.directory_id AND EXISTS (SELECT 1 {} "
        "AND t.host_name = h.name AND (t.port = o.port OR t.port IS NULL AND o.port IN (80, 443)) "
        "AND t.directory = substr(d.text, 1, length(t.directory))))",
        targets,
    )
    on_host = Leaf(sql("o.host_id IN ({})", hosts), Seek("host_id", keys=hosts))
    return Group(True, (on_host, Leaf(covered, joins=True)))
