"""Background work: the queue of jobs, and the workers that run them."""

from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.urls import reverse

from search.values.times import now

UNFINISHED = ("waiting", "running")


class Job(models.Model):
    """One piece of background work.

    A job with a title was started by a user, and is kept for a while so that its page can show the
    result. Any other job is deleted when it is done. Waits and leases go by the database's clock,
    since workers on several machines may disagree about the time.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    task = models.CharField(max_length=40)
    key = models.CharField(
        max_length=253, null=True, help_text="A task has at most one unfinished job for each key."
    )
    group = models.CharField(
        max_length=40, blank=True, help_text="A worker runs one job of a group at a time."
    )
    size = models.BigIntegerField(default=1, help_text="How much of a batch it takes up.")
    created = models.BigIntegerField(default=now)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    run_after = models.DateTimeField(db_default=Now())
    pauses_group = models.BooleanField(
        default=False, help_text="No job of its task and group may start before run_after."
    )
    attempts = models.IntegerField(default=0)
    worker = models.CharField(max_length=100, blank=True)
    lease_until = models.DateTimeField(null=True)
    finished = models.BigIntegerField(null=True)

    title = models.CharField(max_length=300, blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    link = models.TextField(blank=True, help_text="The page to go on to when it has finished.")
    progress = models.CharField(max_length=200, blank=True)
    percent = models.SmallIntegerField(null=True)
    result = models.TextField(blank=True)
    error = models.TextField(blank=True, help_text="Why the last attempt failed, if it did.")
    # Last, so that SQLite can read the other columns without passing over a long list of ids.
    arguments = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["task", "created"], name="job_of_task"),
            models.Index(fields=["state", "run_after"], name="job_by_state"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["task", "key"],
                condition=models.Q(state__in=UNFINISHED),
                name="one_unfinished_job_a_key",
            )
        ]

    def __str__(self) -> str:
        return self.title or f"Job {self.pk}: {self.task}"

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED


class JobInput(models.Model):
    """One piece of a job's large input, such as an upload. It is deleted when the job ends.

    It is in the database because the worker may be on another machine than the site.
    """

    job = models.ForeignKey(Job, models.CASCADE, related_name="inputs")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Input {self.pk} of job {self.job_id}"


class WorkerHeartbeat(models.Model):
    """When one worker last showed that it is alive. It removes the row when it is stopped."""

    name = models.CharField(max_length=100, unique=True)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
