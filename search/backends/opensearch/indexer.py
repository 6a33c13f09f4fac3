"""Send observations to the cluster."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import orjson

from search.backends.opensearch.backlog import copies
from search.backends.opensearch.client import request
from search.backends.opensearch.documents import documents
from search.backends.opensearch.errors import ClusterError, LostIndex, error_for
from search.backends.opensearch.mapping import is_current
from search.jobs import queue
from search.models import ClusterIndex, Job, Observation
from search.models.cluster import ClusterJob

State = ClusterIndex.State

_ROWS_PER_REQUEST = 2500
_REQUESTS_AT_ONCE = 2
_REQUEST_BYTES = 8 * 2**20
_STALE = 409
# `require_alias` does not cover deletes: sent to a lost index, they would create a stray one under
# the alias's name. One update in the request prevents that. No row has id 0, so it changes nothing.
_ALIAS_GUARD = b'{"update":{"_id":"0"}}\n{"doc":{}}\n'


def expand_hosts(jobs: list[Job]) -> None:
    """Queue the observations of some hosts, which can be more than one lease has time to send."""
    for host_id in queue.ids_of(jobs):
        ids = list(Observation.objects.filter(host=host_id).values_list("id", flat=True))
        queue.enqueue_ids(ClusterJob.OBSERVATIONS, ids, created=min(job.created for job in jobs))


def send_changes(jobs: list[Job]) -> None:
    ids = sorted(queue.ids_of(jobs))
    # An index that is begun after this reads the rows for itself.
    for index in ClusterIndex.objects.exclude(state=State.RETIRED).order_by("id"):
        if is_current(index.name):
            with unless_abandoned(index):
                _send(ids, index, deletes_missing=True)
                refresh(index)


def send_copies(jobs: list[Job]) -> None:
    for job in jobs:
        for index in ClusterIndex.objects.filter(id=job.arguments["index"]):
            if is_current(index.name):
                with unless_abandoned(index):
                    _send(range(*job.arguments["range"]), index, deletes_missing=False)


def refresh(index: ClusterIndex) -> None:
    """Make the documents that an index has been sent searchable."""
    shards = request("POST", f"/{index.write_alias}/_refresh")["_shards"]
    if shards["failed"]:
        raise ClusterError(f"{shards['failed']} shards of {index} could not be refreshed")


@contextmanager
def unless_abandoned(index: ClusterIndex) -> Iterator[None]:
    """Treat the loss of an index as an error only if it is the live one.

    An index that is lost while it is being built is retired, and its jobs are dropped.
    """
    try:
        yield
    except LostIndex:
        same = ClusterIndex.objects.filter(id=index.pk)
        same.filter(state=State.BUILDING).update(state=State.RETIRED)
        if same.filter(state=State.LIVE).exists():
            raise
        copies().filter(arguments__index=index.pk).delete()


def _send(ids: Sequence[int], index: ClusterIndex, *, deletes_missing: bool) -> None:
    """Send the current state of these rows.

    The index's version was read before the rows are, so no row is older than its version.
    """
    sending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE, "sender") as sender:
        for start in range(0, len(ids), _ROWS_PER_REQUEST):
            batch = list(ids[start : start + _ROWS_PER_REQUEST])
            rows = dict.fromkeys(batch if deletes_missing else (), b"")
            rows |= {document["id"]: orjson.dumps(document) for document in documents(batch)}
            # The cluster takes in some batches while the next is read.
            if len(sending) == _REQUESTS_AT_ONCE:
                sending.popleft().result()
            sending.append(sender.submit(_bulk, index, rows))
        for request_sent in sending:
            request_sent.result()


def _bulk(index: ClusterIndex, rows: dict[int, bytes]) -> None:
    action = b'{"%b":{"_id":"%d","version":%d,"version_type":"external_gte"}}\n'
    lines = (
        action % (b"index", row_id, index.version) + document + b"\n"
        if document
        else action % (b"delete", row_id, index.version)
        for row_id, document in rows.items()
    )
    for body in _in_requests(lines):
        path, wanted = f"/{index.write_alias}/_bulk", "items.*.error,items.*.status"
        answer = request(
            "POST", path, _ALIAS_GUARD + body, require_alias="true", filter_path=wanted
        )
        for item in answer["items"][1:]:
            [outcome] = item.values()
            if "error" in outcome and outcome["status"] != _STALE:
                raise error_for(outcome["status"], outcome)


def _in_requests(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Join lines into request bodies of a bounded size."""
    body = bytearray()
    for line in lines:
        body += line
        if len(body) > _REQUEST_BYTES:
            yield bytes(body)
            body.clear()
    if body:
        yield bytes(body)
