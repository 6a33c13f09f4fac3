"""Compile a condition to an OpenSearch query."""

from collections.abc import Collection, Iterable
from itertools import starmap

from search.backends.opensearch import lookups
from search.backends.opensearch.client import Json
from search.backends.opensearch.errors import Unsupported
from search.backends.opensearch.mapping import MAX_TERMS
from search.backends.opensearch.text import by_trigrams, regexp, wildcard
from search.backends.sql.normalize import OWN_HASHES, as_extension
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

MATCH_ALL: Json = {"match_all": {}}
MATCH_NONE: Json = {"match_none": {}}

_HASHES = {Attribute.SHA256, *OWN_HASHES}
_TEXT_OF_BYTES = {Attribute.NAME_BYTES: "name", Attribute.DIRECTORY_BYTES: "directory"}
_WITH_TRIGRAMS = {Attribute.NAME, Attribute.DIRECTORY}
_WITH_FOLDED_COPY = {Attribute.DECODED_HOST, Attribute.ORGANIZATION}


def compile_query(condition: Condition, deadline: float) -> Json:
    """Compile a condition whose rules have been expanded.

    Raises `Unsupported` if a set is too large to send.
    """
    match condition:
        case Term(condition=member):
            return compile_query(member, deadline)
        case Not(member):
            return bool_not([compile_query(member, deadline)])
        case All(members):
            return bool_and(compile_query(member, deadline) for member in members)
        case AnyOf(members):
            return bool_or(compile_query(member, deadline) for member in members)
        case ShippedBy() | InSet():
            return bool_or(
                terms_query(*found) for found in lookups.ids_in_set(condition, deadline).items()
            )
        case UnderSuppressedUrl():
            return terms_query("locations", lookups.suppressed_locations(condition))
    assert isinstance(condition, Equals | Between | Pattern | Regex | HasValue | InIds)
    return _test(as_extension(condition) or condition)


def bool_and(queries: Iterable[Json]) -> Json:
    kept = [query for query in queries if query is not MATCH_ALL]
    if any(query is MATCH_NONE for query in kept):
        return MATCH_NONE
    return {"bool": {"filter": kept}} if kept[1:] else kept[0] if kept else MATCH_ALL


def bool_or(queries: Iterable[Json]) -> Json:
    kept = [query for query in queries if query is not MATCH_NONE]
    return {"bool": {"should": kept}} if kept[1:] else kept[0] if kept else MATCH_NONE


def bool_not(queries: Iterable[Json]) -> Json:
    kept = [query for query in queries if query is not MATCH_NONE]
    return {"bool": {"must_not": kept}} if kept else MATCH_ALL


def terms_query(field: str, values: Collection[int | str] | None) -> Json:
    """Match any of these values. None stands for too many to list."""
    if values is None or len(values) > MAX_TERMS:
        raise Unsupported(f"a set passes the limit of {MAX_TERMS:,} values")
    return {"terms": {field: list(values)}} if values else MATCH_NONE


def _test(test: Equals | Between | Pattern | Regex | HasValue | InIds) -> Json:
    attribute = test.attribute
    field = attribute.value
    match test:
        case HasValue() if attribute in _HASHES or attribute == Attribute.EXPECTED:
            return {"term": {"has": field}}
        case _ if test == IS_REFUSED:
            return {"term": {"has": "refused"}}
        case Equals() if attribute in _HASHES:
            return bool_or(terms_query(*found) for found in lookups.ids_with_hash(test).items())
        case _ if attribute == Attribute.OWNER:
            return bool_or(starmap(_under_targets, lookups.target_locations(test).items()))
        case InIds(ids=ids):
            return terms_query(field, ids)
        case HasValue():
            return {"exists": {"field": field}}
        case Equals(value=bytes(raw)) if attribute in _TEXT_OF_BYTES:
            as_text = {"term": {_TEXT_OF_BYTES[attribute]: decode(raw)}}
            has_bytes = {"exists": {"field": field}}
            is_text = decode(raw).encode() == raw
            ways = [bool_and([as_text, bool_not([has_bytes])])] if is_text else []
            return bool_or([{"term": {field: raw.hex()}}, *ways])
        case Equals(value=value):
            return {"term": {field: _value(value)}}
        case Between(low=low, high=high):
            ends = {"gte": low, "lte": high}
            return {"range": {field: {k: _value(v) for k, v in ends.items() if v is not None}}}
        case Pattern(Attribute.HOST, ("", ending)):
            return {"prefix": {"reversed_host": ending[::-1]}}
        case Pattern(parts=parts) if attribute in _WITH_TRIGRAMS:
            return bool_and(by_trigrams(f"folded_{field}", parts))
        case Pattern(parts=parts):
            return wildcard(f"folded_{field}" if attribute in _WITH_FOLDED_COPY else field, parts)
        case Regex(expression=expression):
            return regexp(field, expression)


def _under_targets(port: int | None, locations: set[str]) -> Json:
    on_port = {"term": {"port": port}} if port else MATCH_ALL
    return bool_and([on_port, terms_query("locations", locations)])


def _value(value: str | bytes | int) -> str | int:
    if isinstance(value, bytes):
        return value.hex()
    return int(value) if isinstance(value, bool) else value
