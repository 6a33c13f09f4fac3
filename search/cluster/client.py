"""Every request to the cluster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from django.conf import settings

from search.values.text import printable

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

Json = dict[str, Any]

_CONNECT_SECONDS = 2
_PAUSE_SECONDS = 5


class ClusterError(Exception):
    """The message is for the operator. The summary, for anyone, follows "The search cluster"."""

    summary = "failed"


class Unreachable(ClusterError):
    summary = "is not answering"


class NoIndex(ClusterError):
    summary = "has no index yet"


class LostIndex(ClusterError):
    summary = "has lost its index"


class Partial(ClusterError):
    summary = "could search only part of its index"


class Refused(ClusterError):
    summary = "cannot run this search"


class Behind(ClusterError):
    summary = "is too far behind"


@cache
def _client(nodes: tuple[str, ...], ca_file: str) -> "OpenSearch":
    # It takes half a second to import, and is an extra.
    from opensearchpy import JSONSerializer, OpenSearch

    class Serializer(JSONSerializer):
        def loads(self, s: str) -> Any:
            return orjson.loads(s)

    return OpenSearch(
        list(nodes),
        serializer=Serializer(),
        ca_certs=ca_file or None,
        pool_maxsize=8,
        max_retries=min(len(nodes) - 1, 2),
        retry_on_timeout=True,
    )


def request(
    method: str, path: str, body: Json | bytes | None = None, *, seconds: float = 60, **options: str
) -> Any:
    """Where a node does not answer, others are tried. Raises `ClusterError`."""
    import opensearchpy
    from urllib3 import Timeout

    transport = _client(tuple(settings.OPENSEARCH_NODES), settings.OPENSEARCH_CA_FILE).transport
    try:
        return transport.perform_request(
            method,
            path,
            {**options, "request_timeout": Timeout(connect=_CONNECT_SECONDS, read=seconds)},
            orjson.dumps(body) if isinstance(body, dict) else body,
        )
    except opensearchpy.ConnectionError as error:
        raise Unreachable(_one_line(error.info)) from None
    except opensearchpy.TransportError as error:
        raise error_for(error.status_code, error.info) from None
    except (opensearchpy.SerializationError, orjson.JSONDecodeError):
        raise Unreachable("what answered is not OpenSearch") from None


def error_for(status: object, answer: Any) -> ClusterError:
    if status in (401, 403):
        return Unreachable(f"it answered {status}; check the user, its password and its rights")
    error = answer.get("error") if isinstance(answer, dict) else None
    if not isinstance(error, dict):
        return Unreachable(f"it answered {status}")
    error = next(iter(error.get("root_cause") or ()), error)
    kind, cause = str(error.get("type")), _one_line(f"{error.get('type')}: {error.get('reason')}")
    if kind == "index_not_found_exception":
        return LostIndex(f"{cause}. Run `filesearch reindex`")
    is_too_much = status == 400 or kind.startswith(("too_many_", "too_complex"))
    return Refused(cause) if is_too_much else ClusterError(cause)


def _one_line(cause: object) -> str:
    return printable(" ".join(str(cause).split()))[:500].rstrip(".")


class _Pause:
    until = 0.0


@contextmanager
def unless_just_failed() -> Iterator[None]:
    """For what a person waits for. A cluster that hangs would otherwise hold up every request."""
    if time.monotonic() < _Pause.until:
        raise Unreachable
    try:
        yield
    except Unreachable:
        _Pause.until = time.monotonic() + _PAUSE_SECONDS
        raise
