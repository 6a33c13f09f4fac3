"""The worker. Any number of them can share a database.

Its main thread queues what is due, leases jobs and renews the leases. Each job runs in a thread of
its own, so that slow work never holds up quick work.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from django.db import Error, close_old_connections, connection
from django.db.models import QuerySet

from search.db.common import cause_of
from search.jobs import health, queue
from search.jobs.execution import execute
from search.jobs.registry import Run, Task, all_tasks
from search.models import Job

POLL_SECONDS = 0.5
_RENEW_SECONDS = 1.0
_DATABASE_RETRY_SECONDS = 2.0
_STOP_SECONDS = 10.0


class Worker:
    def __init__(self, log: Callable[[str], None], name: str = "") -> None:
        """A worker that has the name of a killed one takes up its jobs without waiting."""
        self.name = f"{socket.gethostname()[:60]}:{name or f'{os.getpid()}:{secrets.token_hex(4)}'}"
        self._log, self._tasks = log, all_tasks()
        self._scheduled = self._tasks
        self._running: dict[Run, tuple[Task, threading.Thread]] = {}
        self._ended: list[Run] = []
        self._wake = threading.Event()
        self._is_stopping = False
        self._last_done: dict[object, float] = {}
        self._database_error: Error | None = None

    def stop(self) -> None:
        """Ask the worker to stop. It is safe to call this from a signal handler."""
        self._is_stopping = True

    def run_forever(self, goes_on: Callable[[], bool] = lambda: True) -> None:
        with self._registered():
            while goes_on() and not self._is_stopping:
                try:
                    self._step()
                except Error as error:
                    self._log(f"The database failed, and will be tried again: {cause_of(error)}")
                    close_old_connections()
                    time.sleep(_DATABASE_RETRY_SECONDS)
                self._wake.wait(POLL_SECONDS)

    def run_once(self) -> None:
        """Do what is due, without waiting out any backoff, and then each task's `find_last`."""
        self._scheduled = [task for task in self._tasks if not task.runs_last]
        with self._registered():
            queue.end_waits()
            self._run_until_idle(schedules=True)
            self._run_until_idle(schedules=False)
            for task in self._tasks:
                for key in task.find_last() if task.find_last else ():
                    queue.enqueue(task, key)
            self._run_until_idle(schedules=False)

    def _run_until_idle(self, *, schedules: bool) -> None:
        while True:
            self._step(schedules=schedules)
            # The jobs of a task with `find_last` may keep coming due, and so never let it end.
            if all(schedules and task.find_last for task, _ in self._running.values()):
                return
            self._wake.wait(POLL_SECONDS)

    @contextmanager
    def _registered(self) -> Iterator[None]:
        """On the way out, let the jobs stop, give back their leases, and end the heartbeat."""
        try:
            yield
        finally:
            deadline = time.monotonic() + _STOP_SECONDS
            for run in self._running:
                run.stopping.set()
            for _, thread in self._running.values():
                if thread.is_alive():
                    thread.join(max(0, deadline - time.monotonic()))
            with suppress(Error):
                queue.release(queue.held_by(self.name, self._running_ids()))
                health.remove_heartbeat(self.name)

    def _step(self, *, schedules: bool = True) -> None:
        self._wake.clear()
        while self._ended:
            del self._running[self._ended.pop()]
        if error := self._database_error:
            self._database_error = None
            raise error
        if self._is_time_for(health.beat, health.HEARTBEAT_SECONDS):
            health.beat(self.name)
        if self._running and self._is_time_for(queue.renew, _RENEW_SECONDS):
            self._renew_leases()
        for task in self._scheduled if schedules else ():
            self._schedule(task)
        wanted = set(self._startable().values_list("task", flat=True).distinct())
        for task in (task for task in self._tasks if task.name in wanted):
            while self._free_threads(task) and (jobs := self._claim(task)):
                self._start(task, Run(jobs, self._log))

    def _is_time_for(self, chore: object, every_seconds: float) -> bool:
        last = self._last_done.get(chore)
        if is_time := last is None or time.monotonic() - last >= every_seconds:
            self._last_done[chore] = time.monotonic()
        return is_time

    def _running_ids(self) -> list[int]:
        return [job.pk for run in self._running for job in run.jobs]

    def _free_threads(self, task: Task) -> int:
        return task.threads - sum(running is task for running, _ in self._running.values())

    def _renew_leases(self) -> None:
        held = queue.renew(self.name, self._running_ids())
        for run in self._running:
            if run.job.pk not in held:
                run.stopping.set()
            elif run.job.title:
                text, percent = run.progress
                queue.held_by(self.name, [run.job.pk]).update(progress=text, percent=percent)

    def _schedule(self, task: Task) -> None:
        if task.every_seconds and self._is_time_for(task, task.every_seconds):
            queue.enqueue(task, "")
        # No more than can start are queued, so that an urgent one never stands behind a backlog.
        if task.find_due and (room := self._free_threads(task) * max(task.batch_size, 1)):
            queued = set(queue.unfinished(task.name).values_list("key", flat=True))
            due = (key for key in task.find_due() if str(key) not in queued)
            for key in list(islice(due, room)):
                queue.enqueue(task, key)

    def _startable(self) -> QuerySet[Job]:
        return queue.ready(self.name).exclude(id__in=self._running_ids())

    def _claim(self, task: Task) -> list[Job]:
        busy = {run.job.group for run in self._running if run.job.task == task.name} - {""}
        candidates = self._startable().filter(task=task.name).exclude(group__in=busy)
        if task.batch_size and candidates.exists():
            # Once one is due, the batch also takes those that could still wait.
            candidates = queue.unleased(self.name).exclude(id__in=self._running_ids())
        return queue.claim(task, candidates, self.name)

    def _start(self, task: Task, run: Run) -> None:
        def work() -> None:
            try:
                execute(task, run)
            except Error as error:
                self._database_error = error
            finally:
                self._ended.append(run)
                self._wake.set()

        def work_in_thread() -> None:
            try:
                work()
            finally:
                connection.close()

        thread = threading.Thread(target=work_in_thread, name=task.name, daemon=True)
        self._running[run] = (task, thread)
        # Another thread could not see what the caller's open transaction has written.
        work() if connection.in_atomic_block else thread.start()
