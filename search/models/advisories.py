"""Advisories from OSV records, and the components that they affect."""

from django.db import models

from search.models.components import Component
from search.models.rules import Severity


class Advisory(models.Model):
    """One OSV record. Its text was written by a stranger. Times are seconds since 1970."""

    osv_id = models.TextField("id", unique=True)
    modified_microseconds = models.BigIntegerField(help_text="Only a later record replaces it.")
    published = models.BigIntegerField(null=True)
    withdrawn = models.BigIntegerField(null=True, help_text="It then affects nothing.")
    summary = models.TextField(blank=True)
    details = models.TextField(blank=True)
    urls = models.TextField(blank=True, help_text="Of its references, one on each line.")
    aliases = models.TextField(blank=True, help_text="Other ids of the flaw, one on each line.")
    severity = models.SmallIntegerField(choices=Severity, null=True, help_text="None if unrated.")
    is_sample = models.BooleanField("sample", default=False)

    class Meta:
        verbose_name_plural = "advisories"

    def __str__(self) -> str:
        return self.osv_id


class AdvisoryName(models.Model):
    """An advisory's id or one of its aliases, in lower case."""

    advisory = models.ForeignKey(Advisory, models.CASCADE, related_name="names")
    name = models.TextField(db_index=True)

    def __str__(self) -> str:
        return self.name


class AffectedPackage(models.Model):
    """The versions of one package that an advisory names. It may name a package several times."""

    advisory = models.ForeignKey(Advisory, models.CASCADE, related_name="packages")
    ecosystem = models.CharField(max_length=20, help_text="As `Component` has it.")
    name = models.TextField()
    key = models.TextField()
    short_key = models.TextField(db_index=True)
    ranges = models.TextField(
        help_text="In JSON, the events of each range that is not of commits, as OSV has them."
    )
    versions = models.TextField(blank=True, help_text="Further versions, one on each line.")

    def __str__(self) -> str:
        return self.name


class AdvisoryMatch(models.Model):
    """One advisory that affects, or may affect, one component. See `components.matching`."""

    component = models.ForeignKey(Component, models.CASCADE, related_name="matches")
    advisory = models.ForeignKey(Advisory, models.CASCADE, related_name="matches")
    is_certain = models.BooleanField(help_text="Or else it is unknown whether it is affected.")
    fixed_in = models.TextField(blank=True, help_text="The next version that it does not affect.")

    class Meta:
        verbose_name_plural = "advisory matches"

    def __str__(self) -> str:
        return f"Advisory {self.advisory_id} on component {self.component_id}"


class AdvisoryTotal(models.Model):
    """The totals of one ecosystem's real advisories, or of its samples. Each load keeps them."""

    ecosystem = models.CharField(max_length=20)
    is_sample = models.BooleanField()
    advisories = models.IntegerField(default=0, help_text="Without those that are withdrawn.")
    newest_modified = models.BigIntegerField(default=0)
    loaded = models.BigIntegerField(default=0, help_text="When a load last held one of them.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["ecosystem", "is_sample"], name="one_advisory_total")
        ]

    def __str__(self) -> str:
        return self.ecosystem


class AdvisoryRefresh(models.Model):
    """How the last daily refresh of one source ended."""

    key = models.CharField(max_length=64, unique=True, help_text="A digest of the source.")
    source = models.TextField(help_text="Its path, or its URL without any secret.")
    tried = models.BigIntegerField()
    due = models.BigIntegerField()
    failures = models.IntegerField(default=0, help_text="Since it last succeeded.")
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "advisory refreshes"

    def __str__(self) -> str:
        return self.source
