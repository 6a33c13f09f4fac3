"""The peer that searches are compared with: plain OpenSearch, with a typical mapping."""

import itertools
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson
from opensearchpy import OpenSearch

from benchmarks.corpus import Row
from search.values.text import fold

PAGE_SIZE = 20
MAX_COUNT = 10_000

_INDEX = "files"
_ROWS_PER_REQUEST = 5000
_CLIENTS = 2
# The page also counts exposures, which the peer is spared.
_FACETS = ("host", "country_code", "asn", "extension", "mime")
_DERIVED = ("host", "scheme", "port", "filename", "name_folded", "directory_folded", "extension")
_FIELDS = {
    "keyword": ("host", "scheme", "filename", "extension", "country_code", "mime", "status"),
    # Trigram-indexed, as the product's are.
    "wildcard": ("name_folded", "directory_folded"),
    "long": ("id", "size", "asn", "port"),
    "date": ("modified", "first_seen", "last_seen"),
    "ip": ("ip",),
}
_MAPPING = {
    "dynamic": False,
    "_source": {"excludes": _DERIVED},
    "properties": {
        **{name: {"type": kind} for kind, names in _FIELDS.items() for name in names},
        **{kind: {"type": "keyword", "doc_values": False} for kind in ("sha256", "sha1", "md5")},
        "organization": {"type": "keyword", "normalizer": "lowercase"},
    },
}


class SearchResult(NamedTuple):
    milliseconds: float
    urls: list[str]
    matches: int
    """The count, capped at `MAX_COUNT` + 1. It is -1 if the search ran out of time."""
    cursor: str = ""


def document(row: Row, row_id: int) -> Row:
    """Return the peer's document for a row. The product assigns ids in the same order."""
    scheme, _, authority, path = row["url"].split("/", 3)
    host, _, port = authority.partition(":")
    directory, _, name = unquote(f"/{path}").rpartition("/")
    return {
        **row,
        "id": row_id,
        "host": host,
        "scheme": scheme[:-1],
        "port": int(port or (443 if scheme == "https:" else 80)),
        "filename": name,
        "name_folded": fold(name),
        "directory_folded": fold(f"{directory}/"),
        "extension": fold(name).rpartition(".")[2] if "." in name else None,
    }


def bulk_requests(documents: Iterable[Row]) -> list[bytes]:
    lines = (b'{"index":{}}\n%b\n' % orjson.dumps(document) for document in documents)
    return list(iter(lambda: b"".join(itertools.islice(lines, _ROWS_PER_REQUEST)), b""))


class Peer:
    def __init__(self, url: str) -> None:
        self._client = OpenSearch(url, timeout=600)

    def create_index(self) -> None:
        self._client.cluster.health(params={"wait_for_status": "green"})
        settings = {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": "-1"}
        self._client.indices.create(index=_INDEX, body={"settings": settings, "mappings": _MAPPING})

    def folder(self) -> Path:
        [node] = self._client.nodes.stats(metric="fs")["nodes"].values()
        return Path(node["fs"]["data"][0]["path"])

    def load(self, requests: list[bytes]) -> float:
        """Send bulk requests. Return the seconds until they are searchable, without merges."""
        began = time.monotonic()
        with ThreadPoolExecutor(_CLIENTS) as clients:
            list(clients.map(self._send, requests))
        self._client.indices.refresh(index=_INDEX)
        seconds = time.monotonic() - began
        self.settle()
        return seconds

    def settle(self, index: str = _INDEX) -> None:
        self._client.indices.flush(index=index)
        while self._statistics(index)["merges"]["current"]:
            time.sleep(1)
        self._client.indices.refresh(index=index)
        self._client.indices.flush(index=index)

    def _send(self, request: bytes) -> None:
        answer = self._client.bulk(index=_INDEX, body=request, params={"filter_path": "errors"})
        if answer["errors"]:
            raise RuntimeError("the peer refused some rows")

    def _statistics(self, index: str) -> Any:
        return self._client.indices.stats(index=index)["_all"]["primaries"]

    def disk_bytes(self, index: str = _INDEX) -> int:
        return int(self._statistics(index)["store"]["size_in_bytes"])

    def clear_caches(self) -> None:
        """Clear the node's query caches, including those of the product's index."""
        self._client.indices.clear_cache(params={"query": "true", "request": "true"})

    def search(
        self, query: list[Row], sort: str, skip: int, *, with_facets: bool = False
    ) -> SearchResult:
        """Time one search. As for the product, finding the cursor of a deep page is not timed."""
        order = "desc" if sort.startswith("-") else "asc"
        body: Row = {
            "query": {"bool": {"filter": query}},
            "sort": [{sort.lstrip("-"): {"order": order, "missing": "_last"}}, {"id": order}],
            "size": PAGE_SIZE,
            "track_total_hits": MAX_COUNT,
        }
        if skip:
            last = self._client.search(index=_INDEX, body=body | {"from": skip - 1, "size": 1})
            for hit in last["hits"]["hits"]:
                body["search_after"] = hit["sort"]
            self.clear_caches()
        if with_facets:
            times = {"field": sort.lstrip("-").replace("size", "first_seen"), "buckets": 48}
            body["aggs"] = {name: {"terms": {"field": name, "size": 8}} for name in _FACETS}
            body["aggs"]["timeline"] = {"auto_date_histogram": times}
        began = time.perf_counter()
        hits = self._client.search(index=_INDEX, body=body)["hits"]
        milliseconds = (time.perf_counter() - began) * 1000
        count = hits["total"]["value"] + (hits["total"]["relation"] == "gte")
        urls = [hit["_source"]["url"] for hit in hits["hits"]]
        return SearchResult(milliseconds, urls, min(count, MAX_COUNT + 1))
