"""Sending the cluster what its tasks name."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import orjson

from search.cluster import tasks
from search.cluster.client import ClusterError, error_for, request
from search.cluster.documents import documents
from search.models import ClusterIndex, ClusterTask, Observation

_ROWS_PER_REQUEST = 2500
_REQUEST_BYTES = 8 * 2**20
_STALE = 409


def send_changes() -> int:
    """One round of them, to every index. Return how many tasks were done."""
    with tasks.claimed(tasks.changes()) as taken:
        if not taken:
            return 0
        of_hosts = [task for task in taken if task.kind == ClusterTask.Kind.HOSTS]
        if of_hosts:
            _spell_out(of_hosts)
        ids = {row_id for task in taken if task not in of_hosts for row_id in task.ids}
        # An index that is begun after this reads the rows for itself.
        indexes = list(ClusterIndex.objects.exclude(state=ClusterIndex.State.RETIRED))
        _send(sorted(ids), indexes, deletes_missing=True)
        for index in indexes:
            refresh(index)
    return len(taken)


def send_copies() -> int:
    """One round of them, to the index that is being built. Return how many tasks were done."""
    with tasks.claimed(tasks.copies()) as taken:
        for task in taken:
            indexes = list(ClusterIndex.objects.filter(id=task.index_id or 0))
            _send(range(*task.ids), indexes, deletes_missing=False)
    return len(taken)


def refresh(index: ClusterIndex) -> None:
    """Make what it has been sent searchable."""
    shards = request("POST", f"/{index.write_alias}/_refresh")["_shards"]
    if shards["failed"]:
        raise ClusterError(f"{shards['failed']} shards of {index} could not be refreshed")


def _spell_out(of_hosts: list[ClusterTask]) -> None:
    """A host can have more rows than one worker sends within a lease."""
    changed = min(task.changed or 0 for task in of_hosts)
    for host_id in {host_id for task in of_hosts for host_id in task.ids}:
        ids = Observation.objects.filter(host=host_id).values_list("id", flat=True)
        tasks.add(ClusterTask.Kind.OBSERVATIONS, list(ids), changed)


def _send(ids: Sequence[int], indexes: list[ClusterIndex], *, deletes_missing: bool) -> None:
    """The indexes' versions were read before the rows are, so no row is older than its version."""
    with ThreadPoolExecutor(1, "sender") as sender:
        sending: list[Future[None]] = []
        for start in range(0, len(ids), _ROWS_PER_REQUEST):
            some = list(ids[start : start + _ROWS_PER_REQUEST])
            rows = dict.fromkeys(some if deletes_missing else (), b"")
            rows |= {made["id"]: orjson.dumps(made) for made in documents(some)}
            # The cluster takes in each batch while the next is read.
            for sent in sending:
                sent.result()
            sending = [sender.submit(_bulk, index, rows) for index in indexes]
        for sent in sending:
            sent.result()


def _bulk(index: ClusterIndex, rows: dict[int, bytes]) -> None:
    action = b'{"%b":{"_id":"%d","version":%d,"version_type":"external_gte"}}\n'
    lines = (
        action % (b"index", row_id, index.version) + document + b"\n"
        if document
        else action % (b"delete", row_id, index.version)
        for row_id, document in rows.items()
    )
    for body in _in_requests(lines):
        path, wanted = f"/{index.write_alias}/_bulk", "errors,items.*.error,items.*.status"
        answer = request("POST", path, body, require_alias="true", filter_path=wanted)
        for item in answer["items"] if answer["errors"] else ():
            [outcome] = item.values()
            if "error" in outcome and outcome["status"] != _STALE:
                raise error_for(outcome["status"], outcome)


def _in_requests(lines: Iterator[bytes]) -> Iterator[bytes]:
    body = bytearray()
    for line in lines:
        body += line
        if len(body) > _REQUEST_BYTES:
            yield bytes(body)
            body.clear()
    if body:
        yield bytes(body)
