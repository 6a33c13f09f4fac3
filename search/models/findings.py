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
    """One kind of exposure. It is applied as searches run, so an edit counts at once."""

    name = models.SlugField(unique=True, help_text="What exposure: takes, such as private-key.")
    title = models.CharField(max_length=100)
    severity = models.SmallIntegerField(choices=Severity)
    query = models.TextField(help_text="The files that it raises. known:false spares stock files.")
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


class Acceptance(models.Model):
    """One finding that is no longer raised. Other content at its URL is raised anew."""

    rule = models.ForeignKey(Rule, models.CASCADE, db_index=False)
    observation = models.ForeignKey(Observation, models.CASCADE)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    created = models.BigIntegerField(default=now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule", "observation"], name="finding")]

    def __str__(self) -> str:
        return f"{self.rule}: {self.observation}"


class Check(models.Model):
    """What a reported file's own URL answered when it was last asked for."""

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
