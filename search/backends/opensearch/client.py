"""Every request to the cluster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from django.conf import settings

from search.backends.opensearch.errors import (
    ClusterError,
    Late,
    Partial,
    Unreachable,
    error_for,
    one_line,
)

if TYPE_CHECKING:
    from opensearchpy import Transport

Json = dict[str, Any]

_CONNECT_SECONDS = 2
_PAUSE_SECONDS = 5
_MOST_NODES_TRIED = 3
_NOT_OPENSEARCH = "what answered is not OpenSearch"


@cache
def _transport(nodes: bytes, ca_file: str) -> "Transport":
    # It is an extra, and slow to import.
    from opensearchpy import JSONSerializer, OpenSearch

    class Serializer(JSONSerializer):
        def loads(self, s: str) -> Any:
            return orjson.loads(s)

    # So set, it passes over a node that has failed or hung, but leaves trying again to us.
    return OpenSearch(
        orjson.loads(nodes),
        serializer=Serializer(),
        ca_certs=ca_file or None,
        pool_maxsize=8,
        max_retries=0,
        retry_on_timeout=True,
    ).transport


def request(
    method: str, path: str, body: Json | bytes | None = None, *, seconds: float = 60, **options: str
) -> Json:
    """Where a node cannot be reached, others are tried. Raises `ClusterError`."""
    data = orjson.dumps(body) if isinstance(body, dict) else body
    for _ in settings.OPENSEARCH_NODES[1:_MOST_NODES_TRIED]:
        with suppress(Unreachable):
            return _ask_next_node(method, path, data, seconds, options)
    return _ask_next_node(method, path, data, seconds, options)


def _ask_next_node(
    method: str, path: str, body: bytes | None, seconds: float, options: Json
) -> Json:
    import opensearchpy
    from urllib3 import Timeout

    transport = _transport(orjson.dumps(settings.OPENSEARCH_NODES), settings.OPENSEARCH_CA_FILE)
    timeout = Timeout(connect=_CONNECT_SECONDS, read=seconds)
    try:
        answer = transport.perform_request(
            method, path, options | {"request_timeout": timeout}, body
        )
    except opensearchpy.ConnectionTimeout:
        raise Late(f"it did not answer within {seconds:.0f} seconds") from None
    except opensearchpy.ConnectionError as error:
        raise Unreachable(one_line(error.info)) from None
    except opensearchpy.TransportError as error:
        raise error_for(error.status_code, error.info) from None
    except (opensearchpy.SerializationError, orjson.JSONDecodeError):
        raise Unreachable(_NOT_OPENSEARCH) from None
    if not isinstance(answer, dict):
        raise Unreachable(_NOT_OPENSEARCH)
    return answer


def search_whole(index: str, body: Json, *, seconds: float, **options: str) -> Json:
    """A search that every shard has answered."""
    answer = request("POST", f"/{index}/_search", body, seconds=seconds, **options)
    if not (shards := answer.get("_shards")):
        raise Unreachable(_NOT_OPENSEARCH)
    if shards["successful"] < shards["total"]:
        raise Partial(f"{shards['successful']} of the {shards['total']} shards of {index} answered")
    return answer


def check_whole(index: str, seconds: float = 60) -> None:
    search_whole(index, {"size": 0, "track_total_hits": False}, seconds=seconds)


class _Pause:
    until = 0.0


@contextmanager
def unless_just_failed(index: str) -> Iterator[None]:
    """For what a person waits for. A cluster that hangs would otherwise hold up every request."""
    if time.monotonic() < _Pause.until:
        raise Unreachable
    try:
        yield
    except (Late, Unreachable) as error:
        # One slow search, or one hung node, is no reason to give up on the rest.
        if isinstance(error, Unreachable) or not _answers(index):
            _Pause.until = time.monotonic() + _PAUSE_SECONDS
        raise


def _answers(index: str) -> bool:
    with suppress(ClusterError):
        check_whole(index, seconds=1)
        return True
    return False
