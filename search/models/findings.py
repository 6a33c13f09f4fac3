"""Exposure rules, accepted findings, and checks of a fix."""

from django.conf import settings
from django.db import models

from search.models.observation import Observation
from search.values.times import now


class Severity(models.IntegerChoices):
    LOW = 1, "low"
    MEDIUM = 2, "medium"
    HIGH = 3, "high"
    CRITICAL = 4, "critical"


class Rule(models.Model):
    """One kind of exposure. Rules are applied as searches run, so an edit takes effect at once."""

    name = models.SlugField(
        unique=True, help_text="The name to search for, as in exposure:private-key."
    )
    title = models.CharField(max_length=100)
    severity = models.SmallIntegerField(choices=Severity)
    query = models.TextField(
        help_text="Which files it reports. Add known:false to leave out files that packages ship."
    )
    reason = models.TextField(help_text="Why it matters, for the file's owner.")
    fix = models.TextField(help_text="What the owner should do.")
    is_enabled = models.BooleanField("enabled", default=True)

    class Meta:
        ordering = ["-severity", "name"]
        verbose_name = "exposure rule"

    def __str__(self) -> str:
        return self.title

    @property
    def severity_word(self) -> str:
        return str(Severity(self.severity).label)


class BuiltInRule(models.Model):
    """One rule that a release has shipped, with its definition as it was last shipped.

    The row stays whatever a curator does to the `Rule` of the same name. That is how an upgrade
    tells an edited rule from an untouched one, and a deleted rule from a new one.
    """

    name = models.SlugField(unique=True)
    definition = models.JSONField()

    def __str__(self) -> str:
        return self.name


class Acceptance(models.Model):
    """One accepted finding, which is no longer reported. New content at its URL is reported."""

    rule = models.ForeignKey(Rule, models.CASCADE, db_index=False)
    observation = models.ForeignKey(Observation, models.CASCADE)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    created = models.BigIntegerField(default=now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule", "observation"], name="finding")]

    def __str__(self) -> str:
        return f"{self.rule}: {self.observation}"


class Check(models.Model):
    """The result of the latest request for a reported file, made to see whether it is fixed."""

    class Result(models.TextChoices):
        FIXED = "fixed", "fixed"
        REACHABLE = "reachable", "still reachable"
        NOT_CHECKED = "not_checked", "not checked"

    observation = models.OneToOneField(Observation, models.CASCADE, related_name="last_check")
    result = models.CharField(max_length=20, choices=Result)
    detail = models.TextField(blank=True)
    checked = models.BigIntegerField(default=now)

    def __str__(self) -> str:
        return f"{self.observation}: {self.result}"
