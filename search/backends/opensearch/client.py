"""Send requests to the cluster."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from django.conf import settings

from search.backends.opensearch.errors import (
    ClusterError,
    ShardsMissing,
    TimedOut,
    Unreachable,
    error_for,
    one_line,
)

if TYPE_CHECKING:
    from opensearchpy import Transport

Json = dict[str, Any]

_CONNECT_SECONDS = 2
_PAUSE_SECONDS = 5
_MAX_NODES_TRIED = 3
_NOT_OPENSEARCH = "what answered is not OpenSearch"


@cache
def _transport(nodes: bytes, ca_file: str) -> "Transport":
    # The library is optional, and slow to import.
    from opensearchpy import JSONSerializer, OpenSearch

    class Serializer(JSONSerializer):
        def loads(self, s: str) -> Any:
            return orjson.loads(s)

    # With these options the client skips a node that has failed or hung, but does not retry.
    return OpenSearch(
        orjson.loads(nodes),
        serializer=Serializer(),
        # Left to itself, the client would try to read the folder in SSL_CERT_DIR as a file.
        ca_certs=ca_file or ssl.get_default_verify_paths().cafile,
        pool_maxsize=8,
        max_retries=0,
        retry_on_timeout=True,
    ).transport


def request(
    method: str, path: str, body: Json | bytes | None = None, *, seconds: float = 60, **options: str
) -> Json:
    """Send a request, trying other nodes if one cannot be reached. Raises `ClusterError`."""
    data = orjson.dumps(body) if isinstance(body, dict) else body
    for _ in settings.OPENSEARCH_NODES[1:_MAX_NODES_TRIED]:
        with suppress(Unreachable):
            return _send_to_next_node(method, path, data, seconds, options)
    return _send_to_next_node(method, path, data, seconds, options)


def _send_to_next_node(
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
        raise TimedOut(f"it did not answer within {seconds:.0f} seconds") from None
    except opensearchpy.ConnectionError as error:
        raise Unreachable(one_line(error.info)) from None
    except opensearchpy.TransportError as error:
        raise error_for(error.status_code, error.info) from None
    except (opensearchpy.SerializationError, orjson.JSONDecodeError):
        raise Unreachable(_NOT_OPENSEARCH) from None
    if not isinstance(answer, dict):
        raise Unreachable(_NOT_OPENSEARCH)
    return answer


def search_all_shards(index: str, body: Json, *, seconds: float, **options: str) -> Json:
    """Run a search, and raise `ShardsMissing` unless every shard answered."""
    answer = request("POST", f"/{index}/_search", body, seconds=seconds, **options)
    if not (shards := answer.get("_shards")):
        raise Unreachable(_NOT_OPENSEARCH)
    if shards["successful"] < shards["total"]:
        raise ShardsMissing(
            f"{shards['successful']} of the {shards['total']} shards of {index} answered"
        )
    return answer


def check_shards(index: str, seconds: float = 60) -> None:
    """Raise `ClusterError` unless every shard of the index can be searched."""
    search_all_shards(index, {"size": 0, "track_total_hits": False}, seconds=seconds)


class _Pause:
    until = 0.0


@contextmanager
def circuit_breaker(index: str) -> Iterator[None]:
    """Fail at once for a few seconds after the cluster did not answer.

    Use it where a person is waiting. A cluster that hangs would otherwise delay every request.
    """
    if time.monotonic() < _Pause.until:
        raise Unreachable
    try:
        yield
    except (TimedOut, Unreachable) as error:
        # One slow search, or one hung node, is no reason to give up on the rest.
        if isinstance(error, Unreachable) or not _is_responding(index):
            _Pause.until = time.monotonic() + _PAUSE_SECONDS
        raise


def _is_responding(index: str) -> bool:
    with suppress(ClusterError):
        check_shards(index, seconds=1)
        return True
    return False
