"""Declaring a task, and what its function may use while it runs."""

import pkgutil
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import search
from search.models import Job


class Interrupted(Exception):
    """The job must stop now, and stays in the queue."""


class Failed(Exception):
    """The job cannot succeed, and is not tried again. The message says why."""


class Retry(Exception):
    """The job is to be tried again after some seconds. The message says why."""

    def __init__(self, message: str, seconds: float, *, pauses_group: bool = False) -> None:
        super().__init__(message)
        self.seconds, self.pauses_group = seconds, pauses_group


@dataclass(eq=False)
class Run:
    """One attempt at a job, or at a batch of jobs. A task's function receives it."""

    jobs: list[Job]
    log: Callable[[str], None]
    stopping: threading.Event = field(default_factory=threading.Event)
    progress: tuple[str, int | None] = ("", None)

    @property
    def job(self) -> Job:
        return self.jobs[0]

    def stop_if_asked(self) -> None:
        """Raise `Interrupted` if the worker is stopping or has lost the lease."""
        if self.stopping.is_set():
            raise Interrupted

    def set_progress(self, text: str, done: int = 0, total: int = 0) -> None:
        """Set what the job's page shows while it runs."""
        self.progress = (text, min(100, 100 * done // total) if total else None)


Function = Callable[[Run], str | None]


@dataclass(frozen=True)
class Task:
    """A kind of job. Its function may be run twice for one job, after a crash."""

    name: str
    """Stored with each job, so it must not change."""
    function: Function
    """Returns the result that the job's page shows."""
    threads: int = 1
    """How many of its jobs one worker runs at a time. Tasks never wait for each other."""
    batch_size: int = 0
    """If set, one run takes waiting jobs until their sizes add up to this."""
    every_seconds: float | None = None
    """If set, a worker queues a job when it starts, and then this often."""
    find_due: Callable[[], Iterable[object]] | None = None
    """Returns keys to queue jobs for, the most urgent first. A worker keeps asking it."""
    find_last: Callable[[], Iterable[object]] | None = None
    """Returns keys for `worker --once` to queue after all other work."""
    runs_last: bool = False
    """If set, `worker --once` does not ask `find_due`, and so leaves it all to `find_last`."""
    is_enabled: Callable[[], object] = lambda: True


_TASKS: dict[str, Task] = {}


def task(name: str, **options: Any) -> Callable[[Function], Task]:
    """Register a function as a task. The options are those of `Task`."""

    def register(function: Function) -> Task:
        _TASKS[name] = Task(name, function, **options)
        return _TASKS[name]

    return register


def all_tasks() -> list[Task]:
    """Import each package's `tasks.py`, and return the tasks that this process can run."""
    for package in pkgutil.iter_modules(search.__path__, "search."):
        if package.ispkg and find_spec(module := f"{package.name}.tasks"):
            import_module(module)
    return [task for task in _TASKS.values() if task.is_enabled()]
