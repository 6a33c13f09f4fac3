"""Owners, the estate as a whole, and the digests of findings that are sent for each."""

from typing import Any

from django.db import models
from django.urls import reverse

from search.models.alerts import Delivery, Recipient
from search.values.text import fold
from search.values.times import DAY_SECONDS, now, to_datetime

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class DigestRecipient(Recipient):
    """A recipient of digests of findings, with their schedule."""

    class Schedule(models.TextChoices):
        DAILY = "daily"
        WEEKLY = "weekly"
        OFF = "off"

    schedule = models.CharField(max_length=10, choices=Schedule, default=Schedule.WEEKLY)
    weekday = models.CharField(
        max_length=10,
        choices=[(day, day.title()) for day in WEEKDAYS],
        default="monday",
        help_text="For a weekly digest.",
    )
    next_digest = models.BigIntegerField(null=True, help_text="None if none is scheduled.")
    start_event_id = models.BigIntegerField(
        null=True, help_text="The last event before it had an address. Earlier fixes are not news."
    )

    class Meta:
        abstract = True

    @property
    def owner(self) -> "Owner | None":
        """Whose findings it is sent. None for everyone's."""
        return self if isinstance(self, Owner) else None

    @property
    def deliveries(self) -> models.QuerySet[Delivery]:
        digests = FindingDigest.objects.filter(owner=self.owner)
        return Delivery.objects.filter(finding_digest__in=digests)

    @property
    def deliveries_url(self) -> str:
        return reverse("owner-digests", args=[self.pk]) if self.owner else reverse("estate-digests")

    def next_scheduled_time(self) -> int | None:
        """Return when its schedule next comes round. None if that is off, or it has no address."""
        if self.schedule == self.Schedule.OFF or not self.addresses:
            return None
        time = self.next_daily_time()
        days = (WEEKDAYS.index(self.weekday) - to_datetime(time).weekday()) % 7
        return time + days * DAY_SECONDS if self.schedule == self.Schedule.WEEKLY else time


class Owner(DigestRecipient):
    """One person or team that answers for targets and for their findings."""

    name = models.CharField(max_length=200)
    key = models.TextField(unique=True, help_text="The name, case-folded.")

    class Meta:
        ordering = ["key"]

    def __str__(self) -> str:
        return self.name

    def save(self, *arguments: Any, **options: Any) -> None:
        self.key = fold(self.name)
        if "name" in (options.get("update_fields") or ()):
            options["update_fields"] = [*options["update_fields"], "key"]
        super().save(*arguments, **options)

    @classmethod
    def named(cls, name: str) -> "Owner":
        """Return the owner with this name, in any letter case. Add one if there is none."""
        return cls.objects.get_or_create({"name": name}, key=fold(name))[0]


class Estate(DigestRecipient):
    """Where and when the digest of all findings is sent. There is at most one row."""

    class Meta:
        verbose_name = verbose_name_plural = "estate digest"

    def __str__(self) -> str:
        return "the whole estate"

    @classmethod
    def load(cls) -> "Estate":
        return cls.objects.get_or_create(pk=1)[0]


class FindingDigest(models.Model):
    """What there was to tell one owner, or the estate, at one time.

    It holds only ids, so that what is suppressed later is left out when it is sent or shown.
    """

    owner = models.ForeignKey(Owner, models.CASCADE, null=True, help_text="None for the estate.")
    created = models.BigIntegerField(default=now)
    sections = models.JSONField(help_text="For each section, the ids of its rows.")

    def __str__(self) -> str:
        return f"Digest for {self.owner or Estate()}"

    def get_absolute_url(self) -> str:
        return reverse("digest", args=[self.pk])

    @property
    def recipient(self) -> DigestRecipient:
        return self.owner or Estate.load()


class DigestWatermark(models.Model):
    """The last event of one finding that one recipient's digests have covered.

    One id for a whole recipient would skip a finding that comes to them after its events.
    """

    owner = models.ForeignKey(Owner, models.CASCADE, null=True, help_text="None for the estate.")
    finding = models.ForeignKey("search.Finding", models.CASCADE, db_index=False)
    event_id = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["finding", "owner"], name="watermark_of_finding")]

    def __str__(self) -> str:
        return f"Finding {self.finding_id} up to event {self.event_id}"
