"""The queue and the worker, with tasks that are made up for each test."""

import threading

import pytest
from django.db import connections

from search.jobs import health, queue, registry
from search.jobs.execution import MAX_ATTEMPTS
from search.jobs.registry import Failed, Retry, task
from search.jobs.worker import Worker
from search.models import Job, JobInput, WorkerHeartbeat
from tests.support.programs import wait_until
from tests.support.workers import worker_thread

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def only_these_tasks(monkeypatch):
    registry.all_tasks()
    monkeypatch.setattr(registry, "_TASKS", {})
    monkeypatch.setattr("search.jobs.worker.POLL_SECONDS", 0.02)


def work_once(name=""):
    Worker(print, name).run_once()


def test_each_job_goes_to_one_of_many_workers():
    done = []
    note = task("note", threads=3)(lambda run: done.append(run.job.key))
    for number in range(60):
        queue.enqueue(note, number)

    def work():
        work_once()
        connections.close_all()

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert sorted(map(int, done)) == list(range(60))
    assert (Job.objects.count(), WorkerHeartbeat.objects.count()) == (0, 0)


def test_a_key_has_one_unfinished_job():
    idle = task("idle")(lambda run: "Done.")
    first = queue.enqueue(idle, "a", title="First")
    assert queue.enqueue(idle, "a", title="Second") == first
    work_once()
    assert queue.enqueue(idle, "a", title="Third") != first


def test_slow_job_holds_up_only_its_own_group():
    released, done = threading.Event(), []

    @task("send", threads=4)
    def send(run):
        if run.job.key == "hangs":
            released.wait(60)
        done.append(run.job.key)

    other = task("other")(lambda run: done.append("other task"))
    for key, group in (("hangs", "a"), ("same group", "a"), ("other group", "b")):
        queue.enqueue(send, key, group=group)
    queue.enqueue(other)
    with worker_thread():
        wait_until(lambda: len(done) >= 2)
        assert sorted(done) == ["other group", "other task"]
        released.set()
        wait_until(lambda: len(done) == 4)


def test_batch_takes_jobs_until_it_is_full():
    batches = []
    task("ids", batch_size=4)(lambda run: batches.append(sorted(queue.ids_of(run.jobs))))
    queue.enqueue_ids("ids", range(7), per_job=2)
    work_once()
    assert batches == [[0, 1, 2, 3], [4, 5, 6]]


def test_job_of_a_killed_worker_waits_for_its_lease_and_is_given_up_in_the_end():
    job = queue.enqueue(idle := task("idle")(lambda run: "Done."), title="A job")
    assert queue.claim(idle, queue.ready(), "killed") == [job]
    work_once()
    assert Job.objects.get().state == "running"
    Job.objects.update(lease_until=queue.in_seconds(-1))
    work_once()
    assert Job.objects.values_list("state", "result").get() == ("done", "Done.")

    Job.objects.update(state="running", attempts=MAX_ATTEMPTS)
    Job.objects.update(lease_until=queue.in_seconds(-1))
    work_once()
    assert "given up after 5 attempts. Its worker was killed" in Job.objects.get().error


def test_restarted_worker_takes_up_its_own_jobs_at_once():
    queue.enqueue(idle := task("idle")(lambda run: None))
    queue.claim(idle, queue.ready(), Worker(print, "serve-1").name)
    work_once("serve-1")
    assert not Job.objects.exists()


def test_lease_is_renewed_while_a_job_runs_and_a_lost_one_stops_it():
    stopped = threading.Event()

    @task("long")
    def long(run):
        run.set_progress("Half", 1, 2)
        run.stopping.wait(60)
        stopped.set()
        run.stop_if_asked()

    queue.enqueue(long, title="A job")
    with worker_thread():
        wait_until(lambda: Job.objects.get().percent == 50)
        first = Job.objects.get().lease_until
        wait_until(lambda: Job.objects.get().lease_until > first)
        Job.objects.update(worker="another")
        assert stopped.wait(60)
    assert Job.objects.values_list("state", "worker").get() == ("running", "another")


def test_stopping_worker_gives_its_job_back_with_its_input():
    @task("long")
    def long(run):
        run.stopping.wait(60)
        run.stop_if_asked()

    job = queue.enqueue_with_input(long, [b"a", b"\0b"], title="A job")
    with worker_thread():
        wait_until(queue.running("long").exists)
        assert health.live_workers().count() == 1
    assert Job.objects.values_list("state", "attempts").get() == ("waiting", 0)
    assert (list(queue.read_input(job)), WorkerHeartbeat.objects.count()) == ([b"a", b"\0b"], 0)


@pytest.mark.parametrize(
    ("error", "title", "state", "message"),
    [
        (Failed("No such file."), "A job", "failed", "No such file."),
        (KeyError("secret"), "A job", "failed", "It met an unexpected error"),
        (KeyError("secret"), "", "waiting", "It met an unexpected error"),
        (Retry("Busy.", 600), "A job", "waiting", "Busy."),
    ],
)
def test_failure_is_stored_and_stops_no_other_job(error, title, state, message):
    @task("fails")
    def fails(run):
        if not run.job.key:
            raise error

    queue.enqueue_with_input(fails, [b"a"], title=title)
    queue.enqueue(fails, "works")
    work_once()
    job = Job.objects.get()
    assert (job.state, job.error[: len(message)]) == (state, message)
    assert JobInput.objects.exists() == (state == "waiting")


def test_urgent_work_goes_before_a_backlog():
    due, done = [1, 2, 3], []

    @task("scan", find_due=lambda: list(due))
    def scan(run):
        done.append(key := int(run.job.key))
        due.remove(key)
        if key == 1:
            due.insert(0, 9)

    work_once()
    assert done == [1, 9, 2, 3]
