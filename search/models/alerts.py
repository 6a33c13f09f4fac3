"""Saved searches, their matches, and the digests that tell their owners of new ones."""

import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse

from search.models.observation import Observation
from search.values.times import now


def new_secret() -> str:
    return secrets.token_hex(32)


class SavedSearch(models.Model):
    """One search whose new matches someone wants to hear of."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, help_text="None for the demo's."
    )
    name = models.CharField(max_length=100)
    parameters = models.TextField(blank=True, help_text="The query and filters, as in a URL.")
    email = models.EmailField(blank=True)
    webhook_url = models.TextField("webhook URL", blank=True)
    webhook_secret = models.CharField(max_length=64, default=new_secret)
    checked = models.BigIntegerField(default=now)
    version = models.BigIntegerField(default=0, help_text="Lets just one worker record a check.")
    problem = models.TextField(blank=True, help_text="Why the last check failed, if it did.")
    stopped_channels = models.JSONField(
        default=dict, help_text="For each channel whose address was refused for good, the reason."
    )

    class Meta:
        ordering = ["name", "id"]
        verbose_name_plural = "saved searches"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("saved-search", args=[self.pk])

    @property
    def stop_notices(self) -> list[str]:
        return [
            f"Alerts by {channel} have stopped, because {reason}."
            for channel, reason in self.stopped_channels.items()
        ]

    @property
    def problems(self) -> str:
        return " ".join(filter(None, [self.problem, *self.stop_notices]))


class AlertDigest(models.Model):
    """The new matches that one check of a saved search found."""

    saved_search = models.ForeignKey(SavedSearch, models.CASCADE, related_name="digests")
    created = models.BigIntegerField(default=now)
    total = models.BigIntegerField()

    class Meta:
        db_table = "search_digest"

    def __str__(self) -> str:
        return f"Digest {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{reverse('saved-search', args=[self.saved_search_id])}?digest={self.pk}"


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

    class Channel(models.TextChoices):
        EMAIL = "email"
        WEBHOOK = "webhook"

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        REFUSED = "refused", "refused, and not tried again"

    digest = models.ForeignKey(AlertDigest, models.CASCADE, related_name="deliveries")
    channel = models.CharField(max_length=10, choices=Channel)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.digest} by {self.channel}"
