"""A checked tree as an OpenSearch query."""

from collections.abc import Collection, Iterable

from search.backends.opensearch import lookups
from search.backends.opensearch.client import Json
from search.backends.opensearch.errors import Unsupported
from search.backends.opensearch.mapping import MOST_TERMS
from search.backends.opensearch.text import by_trigrams, regexp, wildcard
from search.backends.sql.grouping import OWN_HASHES, as_extension
from search.query.conditions import (
    IS_REFUSED,
    All,
    AnyOf,
    Attribute,
    Between,
    Condition,
    Equals,
    HasValue,
    InIds,
    InSet,
    Not,
    Pattern,
    Regex,
    ShippedBy,
    Term,
    UnderSuppressedUrl,
)
from search.values.text import decode

ANYTHING: Json = {"match_all": {}}
NOTHING: Json = {"match_none": {}}

_HASHES = {Attribute.SHA256, *OWN_HASHES}
_TEXT_OF_BYTES = {Attribute.NAME_BYTES: "name", Attribute.DIRECTORY_BYTES: "directory"}
_WITH_TRIGRAMS = {Attribute.NAME, Attribute.DIRECTORY}
_WITH_FOLDED_COPY = {Attribute.DECODED_HOST, Attribute.ORGANIZATION}


def compiled(condition: Condition, deadline: float) -> Json:
    """Its rules have been spelt out. Raises `Unsupported` if a set is too large to send."""
    match condition:
        case Term(condition=member):
            return compiled(member, deadline)
        case Not(member):
            return none_of([compiled(member, deadline)])
        case All(members):
            return every(compiled(member, deadline) for member in members)
        case AnyOf(members):
            return some(compiled(member, deadline) for member in members)
        case ShippedBy() | InSet():
            return some(among(*found) for found in lookups.members(condition, deadline).items())
        case UnderSuppressedUrl():
            return among("places", lookups.suppressed_locations(condition))
    assert isinstance(condition, Equals | Between | Pattern | Regex | HasValue | InIds)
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
        raise Unsupported(f"a set passes the limit of {MOST_TERMS:,} values")
    return {"terms": {field: list(values)}} if values else NOTHING


def _test(test: Equals | Between | Pattern | Regex | HasValue | InIds) -> Json:
    attribute = test.attribute
    field = attribute.value
    match test:
        case HasValue() if attribute in _HASHES or attribute == Attribute.EXPECTED:
            return {"term": {"has": field}}
        case _ if test == IS_REFUSED:
            return {"term": {"has": "refused"}}
        case Equals() if attribute in _HASHES:
            return some(among(*found) for found in lookups.holders(test).items())
        case _ if attribute == Attribute.OWNER:
            return some(
                every([{"term": {"port": port}} if port else ANYTHING, among("places", places)])
                for port, places in lookups.targets(test).items()
            )
        case InIds(ids=ids):
            return among(field, ids)
        case HasValue():
            return {"exists": {"field": field}}
        case Equals(value=bytes(raw)) if attribute in _TEXT_OF_BYTES:
            as_text = {"term": {_TEXT_OF_BYTES[attribute]: decode(raw)}}
            has_bytes = {"exists": {"field": field}}
            is_text = decode(raw).encode() == raw
            ways = [every([as_text, none_of([has_bytes])])] if is_text else []
            return some([{"term": {field: raw.hex()}}, *ways])
        case Equals(value=value):
            return {"term": {field: _value(value)}}
        case Between(low=low, high=high):
            ends = {"gte": low, "lte": high}
            return {"range": {field: {k: _value(v) for k, v in ends.items() if v is not None}}}
        case Pattern(Attribute.HOST, ("", ending)):
            return {"prefix": {"reversed_host": ending[::-1]}}
        case Pattern(parts=parts) if attribute in _WITH_TRIGRAMS:
            return every(by_trigrams(f"folded_{field}", parts))
        case Pattern(parts=parts):
            return wildcard(f"folded_{field}" if attribute in _WITH_FOLDED_COPY else field, parts)
        case Regex(expression=expression):
            return regexp(field, expression)


def _value(value: str | bytes | int) -> str | int:
    if isinstance(value, bytes):
        return value.hex()
    return int(value) if isinstance(value, bool) else value
