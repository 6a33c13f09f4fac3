"""A checked tree as an OpenSearch query.

Hashes, lists, tags, packages and targets are not in the index. They are looked up in the database
as each search runs, so a change to them counts at once, and the index is spared its largest part.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from search.cluster.client import Json, Refused
from search.cluster.layout import MOST_TERMS, place
from search.database import engine
from search.database.statements import TRUE, Sql, sql
from search.query.cluster.text import by_trigrams, regexp, wildcard
from search.query.conditions import (
    All,
    Among,
    AnyOf,
    Attribute,
    Between,
    Condition,
    Equals,
    InSet,
    Known,
    Not,
    Pattern,
    Regex,
    ShippedBy,
    Term,
    Test,
)
from search.query.planner.grouping import OWN_HASHES, as_extension
from search.query.planner.plan import Plan
from search.query.planner.tables import column_test, row_test
from search.values.text import decode

ANYTHING: Json = {"match_all": {}}
NOTHING: Json = {"match_none": {}}

_HASHES = {Attribute.SHA256, *OWN_HASHES}
_TEXT_OF_BYTES = {Attribute.NAME_BYTES: "name", Attribute.DIRECTORY_BYTES: "directory"}
_WITH_TRIGRAMS = {Attribute.NAME, Attribute.DIRECTORY, Attribute.ORGANIZATION}
_LARGEST = 2**63 - 1


def compiled(condition: Condition) -> Json:
    """Its rules have been spelt out. Raises `Refused` if a set is too large to send."""
    match condition:
        case Term(condition=member):
            return compiled(member)
        case Not(member):
            return none_of([compiled(member)])
        case All(members):
            return every(map(compiled, members))
        case AnyOf(members):
            return some(map(compiled, members))
        case ShippedBy():
            return _looked_up("file", condition)
    assert isinstance(condition, Test)
    return _test(as_extension(condition) or condition)


def every(queries: Iterable[Json]) -> Json:
    kept = [query for query in queries if query is not ANYTHING]
    if any(query is NOTHING for query in kept):
        return NOTHING
    return {"bool": {"filter": kept}} if kept[1:] else kept[0] if kept else ANYTHING


def some(queries: Iterable[Json]) -> Json:
    kept = [query for query in queries if query is not NOTHING]
    return {"bool": {"should": kept}} if kept[1:] else kept[0] if kept else NOTHING


def none_of(queries: Iterable[Json]) -> Json:
    kept = [query for query in queries if query is not NOTHING]
    return {"bool": {"must_not": kept}} if kept else ANYTHING


def among(field: str, values: Collection[int | str] | None) -> Json:
    if values is None or len(values) > MOST_TERMS:
        raise Refused(f"a set passes the limit of {MOST_TERMS:,} values")
    return {"terms": {field: list(values)}} if values else NOTHING


def _test(test: Test) -> Json:
    attribute = test.attribute
    field = attribute.value
    match test:
        case Known() if attribute in _HASHES or attribute == Attribute.EXPECTED:
            return {"term": {"has": field}}
        case _ if attribute in _HASHES:
            return some([_looked_up("file", test), _with_own_hash(test)])
        case _ if attribute == Attribute.OWNER:
            return _under_targets(test)
        case InSet(Attribute.HOST):
            return _looked_up("host", test)
        case InSet():
            return _observations(test)
        case Among(ids=ids):
            return among(field, ids)
        case Known(Attribute.ORGANIZATION):
            return {"exists": {"field": "folded_organization.trigrams"}}
        case Known():
            return {"exists": {"field": field}}
        case Equals(value=bytes(raw)) if attribute in _TEXT_OF_BYTES:
            is_text = none_of([{"exists": {"field": field}}])
            as_text = every([{"term": {_TEXT_OF_BYTES[attribute]: decode(raw)}}, is_text])
            return some([{"term": {field: raw.hex()}}, as_text])
        case Equals(value=value):
            return {"term": {field: _value(value)}}
        case Between(low=int(low)) if low > _LARGEST:
            return NOTHING
        case Between(low=low, high=high):
            ends = {"gte": low, "lte": high}
            return {"range": {field: {k: _value(v) for k, v in ends.items() if v is not None}}}
        case Pattern(Attribute.HOST, ("", ending)):
            return {"prefix": {"reversed_host": ending[::-1]}}
        case Pattern(parts=parts) if attribute in _WITH_TRIGRAMS:
            return every(by_trigrams(f"folded_{field}", parts))
        case Pattern(parts=parts):
            return wildcard(
                f"folded_{field}" if attribute == Attribute.DECODED_HOST else field, parts
            )
        case Regex(expression=expression):
            return regexp(field, expression)


def _value(value: str | bytes | int) -> str | int:
    return value.hex() if isinstance(value, bytes) else value if isinstance(value, str) else +value


def _ids(rows: Sql) -> list[int] | None:
    return engine().read_ids(rows, MOST_TERMS)


def _looked_up(relation: str, condition: Condition) -> Json:
    rows = sql(f"SELECT t.id FROM search_{relation} t WHERE {{}}", row_test(condition))
    return among(f"{relation}_id", _ids(rows))


def _observations(test: Condition) -> Json:
    return among("id", _ids(Plan(test, shown=TRUE).rows()))


def _with_own_hash(test: Test) -> Json:
    own = OWN_HASHES.get(test.attribute)
    return _observations(replace(test, attribute=own)) if own else NOTHING


def _under_targets(test: Test) -> Json:
    targets = "SELECT t.host_name, t.port, t.directory FROM search_target t WHERE {}"
    return among("places", {place(*row) for row in sql(targets, column_test(test, "t")).fetch()})
