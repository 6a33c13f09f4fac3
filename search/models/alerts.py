"""Saved searches, their matches and digests, and the sending of messages to a recipient."""

import secrets
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse

from search.models.observation import Observation
from search.values.times import DAY_SECONDS, now

if TYPE_CHECKING:
    from search.models.owners import FindingDigest


def new_secret() -> str:
    return secrets.token_hex(32)


class Channel(models.TextChoices):
    EMAIL = "email"
    WEBHOOK = "webhook"
    CHAT = "chat"


class ChatService(models.TextChoices):
    SLACK = "slack", "Slack"
    MATTERMOST = "mattermost", "Mattermost"
    TEAMS = "teams", "Microsoft Teams"


class Recipient(models.Model):
    """Where to write: one address for each channel, any of which may be blank."""

    email = models.EmailField(blank=True)
    webhook_url = models.TextField("webhook URL", blank=True)
    webhook_secret = models.CharField(max_length=64, default=new_secret)
    chat_service = models.CharField(max_length=20, choices=ChatService, blank=True)
    chat_url = models.TextField("chat URL", blank=True)
    hour = models.PositiveSmallIntegerField(
        "hour (UTC)", default=8, validators=[MaxValueValidator(23)]
    )
    stopped_channels = models.JSONField(
        default=dict, help_text="For each channel whose address was refused for good, the reason."
    )

    class Meta:
        abstract = True

    @property
    def addresses(self) -> dict[str, str]:
        """The address of each channel that has one."""
        given = zip(Channel.values, (self.email, self.webhook_url, self.chat_url), strict=True)
        return {channel: address for channel, address in given if address}

    @property
    def stop_notices(self) -> list[str]:
        return [
            f"Alerts by {channel} have stopped, because {reason}."
            for channel, reason in self.stopped_channels.items()
        ]

    @property
    def deliveries(self) -> "models.QuerySet[Delivery]":
        raise NotImplementedError

    @property
    def deliveries_url(self) -> str:
        """The page that shows its deliveries, and can send them again."""
        raise NotImplementedError

    @property
    def fallback_email(self) -> str:
        """Where to say that a channel has stopped, if its own email address will not do."""
        return ""

    def next_daily_time(self) -> int:
        """Return when its hour next begins."""
        time = now()
        return time + DAY_SECONDS - (time - self.hour * 3600) % DAY_SECONDS


class SavedSearch(Recipient):
    """One search whose new matches someone wants to hear of."""

    class Schedule(models.TextChoices):
        IMMEDIATE = "immediate", "As soon as files match"
        DAILY = "daily", "Once a day"

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, help_text="None for the demo's."
    )
    name = models.CharField(max_length=100)
    parameters = models.TextField(blank=True, help_text="The query and filters, as in a URL.")
    schedule = models.CharField("send", max_length=10, choices=Schedule, default=Schedule.IMMEDIATE)
    checked = models.BigIntegerField(default=now)
    version = models.BigIntegerField(default=0, help_text="Lets just one worker record a check.")
    problem = models.TextField(blank=True, help_text="Why the last check failed, if it did.")

    class Meta:
        ordering = ["name", "id"]
        verbose_name_plural = "saved searches"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("saved-search", args=[self.pk])

    @property
    def deliveries(self) -> "models.QuerySet[Delivery]":
        return Delivery.objects.filter(digest__saved_search=self)

    @property
    def deliveries_url(self) -> str:
        return self.get_absolute_url()

    @property
    def fallback_email(self) -> str:
        return self.user.email if self.user else ""

    @property
    def problems(self) -> str:
        return " ".join(filter(None, [self.problem, *self.stop_notices]))


class AlertDigest(models.Model):
    """The new matches that one check of a saved search found, or one day's checks."""

    saved_search = models.ForeignKey(SavedSearch, models.CASCADE, related_name="digests")
    created = models.BigIntegerField(default=now)
    total = models.BigIntegerField()
    held_until = models.BigIntegerField(
        null=True, help_text="A daily digest collects matches until then. None once it is queued."
    )

    class Meta:
        db_table = "search_digest"

    def __str__(self) -> str:
        return f"Digest {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{reverse('saved-search', args=[self.saved_search_id])}?digest={self.pk}"

    @property
    def recipient(self) -> Recipient:
        return self.saved_search


class Match(models.Model):
    """One observation that matches, or matched, a saved search. With no digest, no alert is due."""

    saved_search = models.ForeignKey(SavedSearch, models.CASCADE, related_name="matches")
    observation = models.ForeignKey(Observation, models.CASCADE)
    digest = models.ForeignKey(AlertDigest, models.DO_NOTHING, null=True, related_name="matches")
    is_current = models.BooleanField(help_text="Once it stops matching, it can be news again.")

    def __str__(self) -> str:
        return f"Match {self.pk}"


class Delivery(models.Model):
    """The sending of one digest by one channel. While it is waiting, a job has its id as key."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        REFUSED = "refused", "refused, and not tried again"

    digest = models.ForeignKey(AlertDigest, models.CASCADE, null=True, related_name="deliveries")
    finding_digest = models.ForeignKey(
        "search.FindingDigest", models.CASCADE, null=True, related_name="deliveries"
    )
    channel = models.CharField(max_length=10, choices=Channel)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.subject} by {self.channel}"

    @property
    def subject(self) -> "AlertDigest | FindingDigest":
        """The digest that it sends, of either kind."""
        subject = self.digest or self.finding_digest
        assert subject is not None
        return subject
