"""The tasks that keep a search cluster up to date."""

import threading
from collections.abc import Callable
from typing import Any

from django.conf import settings

from search.backends.opensearch import indexer, reindex
from search.backends.opensearch.backlog import copies
from search.backends.opensearch.errors import ClusterError
from search.jobs import queue
from search.jobs.registry import Retry, Run, Task, task
from search.models import ClusterIndex
from search.models.cluster import ClusterJob
from search.store.outbox import HOSTS_PER_CLUSTER_JOB

State = ClusterIndex.State

# Each batch ends with a refresh, which makes a segment that the cluster must later merge.
_IDS_PER_BATCH = 100_000
_RETRY_SECONDS = 2

# Each task's own work, which raises `ClusterError`.
_WORK: dict[Task, Callable[[Run], None]] = {}
# The tasks whose last run failed, so that an outage is logged once however long it lasts.
_failing: set[str] = set()
_failing_lock = threading.Lock()


def _cluster_task(name: ClusterJob, work: Callable[[Run], None], **options: Any) -> Task:
    @task(name, is_enabled=lambda: settings.OPENSEARCH_NODES, **options)
    def waits_out_failures(run: Run) -> None:
        try:
            work(run)
        except ClusterError as error:
            with _failing_lock:
                if not _failing:
                    run.log(f"The search cluster failed, and will be tried again: {error}")
                _failing.add(name)
            raise Retry(str(error), _RETRY_SECONDS, pauses_group=True) from error
        with _failing_lock:
            if _failing == {name}:
                run.log("The search cluster is being fed again.")
            _failing.discard(name)

    _WORK[waits_out_failures] = work
    return waits_out_failures


def _needs_upkeep() -> list[str]:
    states = set(ClusterIndex.objects.values_list("state", flat=True))
    is_built = State.BUILDING in states and not copies().exists()
    return [""] if not states or is_built or State.RETIRED in states else []


def _keep_up(run: Run) -> None:
    if not ClusterIndex.objects.exclude(state=State.RETIRED).exists():
        reindex.begin(settings.OPENSEARCH_SHARDS, settings.OPENSEARCH_REPLICAS, is_first=True)
        run.log("Building the search cluster's first index. The database answers meanwhile.")
    if index := reindex.switch_if_built():
        run.log(f"Searches now use the index {index}.")
    reindex.delete_retired()


def _send_changes(run: Run) -> None:
    indexer.send_changes(run.jobs)


upkeep = _cluster_task(ClusterJob.UPKEEP, _keep_up, find_due=_needs_upkeep)
expand_hosts = _cluster_task(
    ClusterJob.HOSTS, lambda run: indexer.expand_hosts(run.jobs), batch_size=HOSTS_PER_CLUSTER_JOB
)
send_changed = _cluster_task(ClusterJob.OBSERVATIONS, _send_changes, batch_size=_IDS_PER_BATCH)
send_deleted = _cluster_task(ClusterJob.DELETED, _send_changes, batch_size=_IDS_PER_BATCH)
send_copy = _cluster_task(ClusterJob.COPY, lambda run: indexer.send_copies(run.jobs))


def run_next(cluster_task: Task, log: Callable[[str], None] = lambda message: None) -> bool:
    """Do a task's next batch in this thread. Return whether there was one."""
    with queue.leased(cluster_task) as jobs:
        if jobs:
            _WORK[cluster_task](Run(jobs, log))
    return bool(jobs)


def feed(log: Callable[[str], None], goes_on: Callable[[], bool] = lambda: True) -> None:
    """Do all of the cluster's jobs that no worker has, in this thread. Raises `ClusterError`."""
    while goes_on():
        for key in _needs_upkeep():
            queue.enqueue(upkeep, key)
        # The tasks take turns, so that neither one's backlog nor its failure holds up the others.
        done, failures = False, []
        for cluster_task in _WORK:
            try:
                done |= run_next(cluster_task, log)
            except ClusterError as error:
                failures.append(error)
        if not done:
            if failures:
                raise failures[0]
            return
