"""The index's mapping. Each observation is one document, which is searched but never returned."""

from hashlib import blake2b

import orjson

from search.backends.opensearch.client import Json
from search.values.columns import Number
from search.values.record import COLUMNS

BOUNDARY = "\0"
"""Marks the start and end of a folded text, so that a search can anchor to either.

No stored text contains it. There are two at the end, so that every letter starts a trigram.
"""
SAMPLE_BUCKETS = 2**16
"""Number of hash buckets used to sample facets."""
MAX_TERMS = 200_000

_NUMBER = {"type": "long"}
_KEYWORD = {"type": "keyword", "doc_values": False}
_TRIGRAMS = {"type": "text", "analyzer": "trigrams", "norms": False}
_FOLDED = {**_KEYWORD, "fields": {"trigrams": _TRIGRAMS}}
_FIELDS = {
    **dict.fromkeys(("id", "size", "modified", "first_seen", "last_seen"), _NUMBER),
    **dict.fromkeys(("host_id", "file_id", "media_type_id", "sample_bucket"), _NUMBER),
    **dict.fromkeys(("port", "asn", "standing"), _NUMBER),
    **dict.fromkeys(("name", "name_bytes", "directory", "directory_bytes"), _KEYWORD),
    **dict.fromkeys(("host", "reversed_host", "decoded_host", "folded_decoded_host"), _KEYWORD),
    **dict.fromkeys(("ip", "country_code", "mime", "query_string", "locations", "has"), _KEYWORD),
    **dict.fromkeys(("status", "is_https"), _KEYWORD),
    "extension": {"type": "keyword"},
    "folded_name": _FOLDED,
    "folded_directory": _FOLDED,
    "organization": _KEYWORD,
    "folded_organization": _KEYWORD,
    **{column.name: _NUMBER if isinstance(column, Number) else _KEYWORD for column in COLUMNS},
}
_ANALYSIS = {
    "analyzer": {"trigrams": {"tokenizer": "trigrams"}},
    "tokenizer": {"trigrams": {"type": "ngram", "min_gram": 3, "max_gram": 3}},
}

DOCUMENT_REVISION = 2
"""Raise this when the same fields are filled differently, which `VERSION` cannot detect."""
_SHAPE = orjson.dumps([_FIELDS, _ANALYSIS], option=orjson.OPT_SORT_KEYS)
VERSION = f"v{DOCUMENT_REVISION}.{blake2b(_SHAPE, digest_size=4).hexdigest()}"
"""Part of each index's name. It changes by itself when a field is added, removed or changed."""


def is_current(index_name: str) -> bool:
    """Whether an index was built with this mapping. No other is searched or written to."""
    return f"-{VERSION}-" in index_name


def definition(shards: int, replicas: int) -> Json:
    """Return the body of the request that creates an index."""
    return {
        "settings": {
            "number_of_shards": shards,
            "number_of_replicas": replicas,
            # Workers refresh the index themselves before they finish a job.
            "refresh_interval": "30s",
            # A search in the default order can then stop at the cap on counts.
            "sort.field": ["first_seen", "id"],
            "sort.order": ["desc", "desc"],
            # For this long, a slow worker cannot bring back a row that another has deleted.
            "gc_deletes": "10m",
            "max_terms_count": MAX_TERMS,
            "max_regex_length": 2**16,
            "analysis": _ANALYSIS,
        },
        "mappings": {"dynamic": "strict", "_source": {"enabled": False}, "properties": _FIELDS},
    }


def with_boundaries(folded: str) -> str:
    return f"{BOUNDARY}{folded}{BOUNDARY}{BOUNDARY}"
