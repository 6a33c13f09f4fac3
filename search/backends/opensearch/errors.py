"""The errors of requests to the cluster."""

from typing import Any

from search.backends.base import BackendError
from search.values.text import printable


class ClusterError(BackendError):
    """A request to the cluster failed."""


class Unreachable(ClusterError):
    summary = "is not answering"


class TimedOut(ClusterError):
    summary = "did not answer in time"


class NoIndex(ClusterError):
    summary = "has no index yet"


class OutdatedIndex(ClusterError):
    summary = "has an index from another version and needs `filesearch reindex`"


class LostIndex(ClusterError):
    summary = "has lost its index"


class ShardsMissing(ClusterError):
    summary = "could search only part of its index"


class Unsupported(ClusterError):
    summary = "cannot run this search"


def error_for(status: object, answer: Any) -> ClusterError:
    """Return the error that an HTTP status and its body stand for."""
    error = answer.get("error") if isinstance(answer, dict) else None
    if not isinstance(error, dict):
        advice = "; check the user, its password and its rights" if status in (401, 403) else ""
        return Unreachable(f"it answered {status}{advice}")
    error = next(iter(error.get("root_cause") or ()), error)
    kind, cause = str(error.get("type")), one_line(f"{error.get('type')}: {error.get('reason')}")
    if kind == "index_not_found_exception":
        return LostIndex(f"{cause}. Run `filesearch reindex`")
    if kind in ("no_shard_available_action_exception", "search_phase_execution_exception"):
        return ShardsMissing(cause)
    is_too_much = status == 400 or kind.startswith(("too_many_", "too_complex"))
    return Unsupported(cause) if is_too_much else ClusterError(cause)


def one_line(cause: object) -> str:
    return printable(" ".join(str(cause).split()))[:500].rstrip(".")
