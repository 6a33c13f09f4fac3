"""Exposure rules, and how long their findings may stay open."""

from django.core.validators import MaxValueValidator
from django.db import models


class Severity(models.IntegerChoices):
    LOW = 1, "low"
    MEDIUM = 2, "medium"
    HIGH = 3, "high"
    CRITICAL = 4, "critical"


class Rule(models.Model):
    """One kind of exposure. An edit applies to searches at once, and to findings soon after."""

    name = models.SlugField(
        unique=True, help_text="The name to search for, as in exposure:private-key."
    )
    title = models.CharField(max_length=100)
    severity = models.SmallIntegerField(choices=Severity)
    query = models.TextField(
        blank=True,
        help_text="Which files it reports. Add known:false to leave out files that packages ship. "
        "Leave it blank for a rule whose findings are only raised by hand.",
    )
    reason = models.TextField(help_text="Why it matters, for the file's owner.")
    fix = models.TextField(help_text="What the owner should do.")
    is_enabled = models.BooleanField("enabled", default=True)
    is_about_credentials = models.BooleanField(
        "about credentials",
        default=False,
        help_text="Removing such a file is not enough. What it held must be marked as changed.",
    )
    advisory_level = models.CharField(
        max_length=10,
        blank=True,
        help_text="It also reports the installed components whose worst advisory has this "
        "severity, or with `declared`, the affected components of lock files.",
    )
    former_names = models.JSONField(default=list, help_text="Searches may still use these.")
    applied_version = models.TextField(
        blank=True, help_text="The `version` that its findings were last brought in line with."
    )

    class Meta:
        ordering = ["-severity", "name"]
        verbose_name = "exposure rule"

    def __str__(self) -> str:
        return self.title

    @property
    def severity_word(self) -> str:
        return str(Severity(self.severity).label)

    @property
    def version(self) -> str:
        """Changes whenever an edit bears on the rule's findings."""
        return f"{self.name} {self.severity} {self.is_enabled} {self.query}"


class BuiltInRule(models.Model):
    """One rule that a release has shipped, with its definition as it was last shipped.

    The row stays whatever a curator does to the `Rule` of the same name. That is how an upgrade
    tells an edited rule from an untouched one, and a deleted rule from a new one.
    """

    name = models.SlugField(unique=True)
    definition = models.JSONField()

    def __str__(self) -> str:
        return self.name


class Deadline(models.Model):
    """How many days there are to fix a finding of one severity."""

    severity = models.SmallIntegerField(choices=Severity, unique=True)
    days = models.PositiveIntegerField("days to fix", validators=[MaxValueValidator(3650)])

    class Meta:
        ordering = ["-severity"]

    def __str__(self) -> str:
        return f"for {self.get_severity_display()} findings"
