"""What is watched, and what each look at it found."""

from datetime import datetime

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from search.models.names import lookup_key
from search.models.observation import Observation
from search.models.owners import Owner
from search.values.urls import Url, parse_given_url


def _limit(
    name: str, help_text: str = "Blank for no limit."
) -> "models.PositiveBigIntegerField[int | None, int | None]":
    return models.PositiveBigIntegerField(name, null=True, blank=True, help_text=help_text)


class Target(models.Model):
    """One URL that is scanned on a schedule, for as long as someone has authorised it."""

    url = models.TextField("URL")
    owner = models.CharField(max_length=200, help_text="Who answers for it. owner: searches this.")
    owned_by = models.ForeignKey(
        Owner, models.PROTECT, null=True, related_name="targets", help_text="The row for `owner`."
    )
    authorised_by = models.CharField(max_length=200, help_text="Who allowed the scans.")
    authorised_until = models.DateField(help_text="The last day (UTC) on which it may be scanned.")
    interval_hours = models.PositiveIntegerField(
        "hours between scans",
        default=24,
        validators=[MinValueValidator(1), MaxValueValidator(87_600)],
    )
    rehash_interval_days = models.PositiveIntegerField(
        "days between rehashes",
        default=30,
        null=True,
        blank=True,
        validators=[MaxValueValidator(3650)],
        help_text="An edit can keep size and time, so now and then every file is read. "
        "Blank for never.",
    )
    exclusions = models.TextField(
        blank=True, help_text="One a line: a name such as *.iso, or a path such as logs/old."
    )
    also_paths = models.TextField(
        "also ask for",
        blank=True,
        help_text="Up to 100 exact paths under the URL, one a line, such as .env or "
        "backup/db.sql. Every scan asks for them, whether or not a listing names them.",
    )

    hashes = models.BooleanField("hash files", default=True)
    inspects = models.BooleanField(
        "inspect files",
        default=True,
        help_text="Look for secrets, dumps and personal data in the files that are hashed. "
        "No content is kept.",
    )
    obeys_robots = models.BooleanField("obey robots.txt", default=True)
    connections = models.PositiveSmallIntegerField(
        default=4, validators=[MinValueValidator(1), MaxValueValidator(64)]
    )
    rate = models.FloatField(
        "requests a second",
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01)],
        help_text="Blank for no limit.",
    )
    max_depth = _limit("most levels", "0 reads the start page only.")
    max_files = _limit("most files")
    max_megabytes = _limit("most megabytes")
    max_minutes = _limit("most minutes")

    username = models.CharField(max_length=200, blank=True, help_text="For basic authentication.")
    password_variable = models.CharField(
        max_length=200,
        blank=True,
        help_text="The worker's environment variable that holds the password. Its name must start "
        "with FILESEARCH_PASSWORD_. The password itself is never stored.",
    )
    ca_certificate = models.TextField(
        "CA certificate", blank=True, help_text="PEM, for a private CA."
    )
    verifies_tls = models.BooleanField("verify certificates", default=True)

    # The schedule.
    is_requested = models.BooleanField(default=False, help_text="Someone asked for a scan now.")
    scanned_at = models.DateTimeField(null=True, help_text="When the last finished scan started.")
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    rehashed_at = models.DateTimeField(null=True)
    last_scan = models.ForeignKey("Scan", models.SET_NULL, null=True, related_name="+")
    exposed_files = models.BigIntegerField(
        default=0, help_text="Files under it that are served. It follows the index between scans."
    )
    unindexed_files = models.BigIntegerField(
        default=0, help_text="Of those, the ones that have left the index without an answer."
    )

    is_sample = models.BooleanField("sample", default=False, help_text="The demo's. Never scanned.")

    # Copies to search.
    key = models.BigIntegerField(unique=True, help_text="Of the URL, which can outgrow an index.")
    host_name = models.CharField(max_length=253, db_index=True)
    port = models.IntegerField(null=True, help_text="None for the scheme's default.")
    directory = models.TextField()
    owner_folded = models.TextField()

    def __str__(self) -> str:
        return self.url

    @property
    def start(self) -> Url:
        return parse_given_url(self.url)

    @property
    def next_scan(self) -> datetime | None:
        due = min(self.due_at, timezone.now()) if self.is_requested else self.due_at
        return (
            None if self.is_expired or self.is_sample or due.date() > self.authorised_until else due
        )

    @property
    def is_expired(self) -> bool:
        return self.authorised_until < timezone.localdate()


class Scan(models.Model):
    """One crawl, by the worker or from the command line."""

    class Outcome(models.TextChoices):
        RUNNING = "running"
        COMPLETE = "complete"
        INCOMPLETE = "incomplete"
        FAILED = "failed"
        INTERRUPTED = "interrupted"

    url = models.TextField("URL")
    host_name = models.CharField(max_length=253, db_index=True)
    server = models.CharField(max_length=200, blank=True, help_text="As its Server header put it.")
    target = models.ForeignKey(Target, models.SET_NULL, null=True, related_name="scans")
    started = models.BigIntegerField()
    updated = models.BigIntegerField(help_text="Its last sign of life, or its end.")
    outcome = models.CharField(
        max_length=20, choices=Outcome, default=Outcome.RUNNING, db_index=True
    )
    could_not_look = models.BooleanField(default=True, help_text="Finding nothing proves nothing.")
    summary = models.TextField(blank=True)
    counts = models.JSONField(default=dict)
    problems = models.JSONField(default=list, help_text="The first of them.")
    hidden_problems = models.JSONField(default=list, help_text="They name a suppressed URL.")
    problem_count = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Scan {self.pk} of {self.url}"

    def get_absolute_url(self) -> str:
        return reverse("scan", args=[self.pk])

    @property
    def start_key(self) -> int:
        return lookup_key(self.url.removesuffix("/").encode())

    @property
    def seconds(self) -> int:
        return self.updated - self.started

    @property
    def cause(self) -> str:
        """The first thing that went wrong."""
        return (
            str(self.problems[0]).removeprefix(f"{self.url}: missed: ")
            if self.problems
            else self.summary
        )

    @property
    def exposed(self) -> int:
        """How many files it found, less those whose URLs refused."""
        found = self.counts.get("files", 0) + self.counts.get("unlisted", 0)
        return int(found - self.counts.get("refused", 0))


class ListedDirectory(models.Model):
    """A directory that a crawl has read, or has seen linked. Later crawls return to it."""

    key = models.BigIntegerField(unique=True, help_text="Of its server, listing key and path.")
    host_name = models.CharField(max_length=253, db_index=True)
    url = models.TextField()
    path = models.TextField(
        help_text="Percent-encoded. Behind a script, the names that led to it stand for a path."
    )
    listing_key = models.BigIntegerField(help_text="A key of how that crawl started.")
    last_listed = models.BigIntegerField()
    was_read = models.BooleanField(default=True, help_text="Otherwise it has only been linked.")
    missing_since = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return self.url


class ScannedFile(models.Model):
    """A file as one target's scans last saw it. The next scan's differences start from these.

    The index cannot serve for that, since checks, imports and other targets change it too.
    Crawls from the command line have no target, and are told apart by their start URL.
    """

    class State(models.IntegerChoices):
        LISTED = 1
        UNLISTED = 2
        REFUSED = 3

    target = models.ForeignKey(Target, models.CASCADE, null=True, related_name="scanned_files")
    start_key = models.BigIntegerField(help_text="Of the start URL.")
    observation = models.ForeignKey(Observation, models.CASCADE)
    state = models.SmallIntegerField(choices=State)

    def __str__(self) -> str:
        return f"{self.get_state_display()}: {self.observation}"


class ScanChange(models.Model):
    """One thing that a scan found changed since the last scan of its target or URL."""

    class Kind(models.IntegerChoices):
        ADDED = 1
        CHANGED = 2
        GONE = 3
        UNLISTED = 4
        REFUSED = 5

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="differences", db_index=False)
    kind = models.SmallIntegerField(choices=Kind)
    observation = models.ForeignKey(Observation, models.CASCADE)

    class Meta:
        db_table = "search_difference"
        indexes = [models.Index(fields=["scan", "kind", "id"], name="difference_of_scan")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.observation}"
