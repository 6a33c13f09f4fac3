"""Build the cluster's documents from observations."""

from collections.abc import Iterator

from search.backends.loading import DECLARED_COLUMNS, JOINED_TABLES
from search.backends.opensearch.client import Json
from search.backends.opensearch.mapping import SAMPLE_BUCKETS, with_boundaries
from search.db import dialect
from search.db.statements import Sql, sql
from search.values.columns import Flag
from search.values.locations import location_keys
from search.values.record import Refusal

_AS_STORED = {
    **{
        name: f"o.{name}"
        for name in (
            *("id", "host_id", "file_id", "media_type_id", "size", "modified", "first_seen"),
            *("last_seen", "port", "status", "standing", "extension", "query_string"),
        )
    },
    "is_https": "CAST(o.is_https AS INTEGER)",
    **{
        column.name: f"CAST({value} AS INTEGER)" if isinstance(column, Flag) else value
        for column, value in DECLARED_COLUMNS.items()
    },
    "name": "n.text",
    "directory": "d.text",
    "mime": "t.name",
    "host": "h.name",
    "decoded_host": "h.text",
    "folded_decoded_host": "h.folded",
    "country_code": "h.country_code",
    "asn": "h.asn",
    "organization": "h.organization",
    "folded_organization": "h.organization_folded",
}
_IN_HEX = {"name_bytes": "n.original", "directory_bytes": "d.original", "ip": "h.ip_key"}
_WITH_BOUNDARIES = {"folded_name": "n.folded", "folded_directory": "d.folded"}
_PRESENCE_TESTS = {
    "sha256": "f.sha256 IS NOT NULL",
    "sha1": "coalesce(f.sha1, o.own_sha1) IS NOT NULL",
    "md5": "coalesce(f.md5, o.own_md5) IS NOT NULL",
    "expected": "o.expected_id IS NOT NULL",
    "refused": f"o.refusal = {Refusal.LISTED.value}",
}
_COLUMNS = _AS_STORED | _IN_HEX | _WITH_BOUNDARIES | _PRESENCE_TESTS
_ROWS = f"SELECT {', '.join(_COLUMNS.values())} FROM {JOINED_TABLES} WHERE {{}}"
# Fibonacci hashing, which spreads consecutive ids evenly over the sample buckets.
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15


def documents(ids: list[int]) -> Iterator[Json]:
    """Yield a document for each of these observations that still exists."""
    for row in sql(_ROWS, dialect().indexed_id_in(Sql("o.id"), ids)).fetch():
        document = {
            name: value for name, value in zip(_COLUMNS, row, strict=True) if value is not None
        }
        for name in _IN_HEX.keys() & document:
            document[name] = document[name].hex()
        for name in _WITH_BOUNDARIES.keys() & document:
            document[name] = with_boundaries(document[name])
        document["has"] = [name for name in _PRESENCE_TESTS if document.pop(name, None)]
        host, port, directory = document["host"], document["port"], document["directory"]
        document["reversed_host"] = host[::-1]
        document["sample_bucket"] = document["id"] * _HASH_MULTIPLIER % 2**64 * SAMPLE_BUCKETS >> 64
        document["locations"] = location_keys(
            host, port, directory, document["name"], document["query_string"]
        )
        yield document
