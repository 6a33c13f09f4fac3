"""Components: what manifests name, and where each copy is."""

from django.db import models

from search.models.file import File
from search.models.host import Host
from search.models.observation import Observation
from search.values.components import Basis

_BASES = [(basis.value, basis.name.lower()) for basis in Basis]


class Manifest(models.Model):
    """One content, as it was read as one kind of manifest, or as an archive that holds some.

    A file that was too large to hash has no content row, so its observation stands in.
    """

    file = models.ForeignKey(File, models.CASCADE, null=True)
    observation = models.ForeignKey(Observation, models.CASCADE, null=True)
    kind = models.TextField()
    entries = models.TextField(help_text="A list of `search.values.components.Entry`, in JSON.")
    problem = models.TextField(blank=True, help_text="Why it may name more than these.")

    def __str__(self) -> str:
        return self.kind


class Component(models.Model):
    """One version of one package in one ecosystem, wherever it is."""

    ecosystem = models.CharField(max_length=20)
    name = models.TextField(help_text="As it was first seen.")
    key = models.TextField(help_text="The normalised name.")
    short_key = models.TextField(db_index=True, help_text="The same, without Maven's group.")
    version = models.TextField()
    is_matched = models.BooleanField(
        default=False, help_text="Whether its matches are up to date with the advisories."
    )
    severity = models.SmallIntegerField(
        default=0, help_text="Of the worst advisory that affects it. 0 if none does."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key", "ecosystem", "version"], name="component_key")
        ]
        indexes = [
            models.Index(fields=["id"], condition=models.Q(is_matched=False), name="to_match")
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class ComponentCopy(models.Model):
    """One component at one URL that is served. See `search.components.inventory`."""

    component = models.ForeignKey(Component, models.DO_NOTHING, related_name="copies")
    observation = models.ForeignKey(
        Observation, models.CASCADE, help_text="Of its manifest or its archive."
    )
    host = models.ForeignKey(Host, models.DO_NOTHING, db_constraint=False)
    member = models.TextField(blank=True, help_text="Its path inside the archive.")
    is_installed = models.BooleanField(help_text="Or else it is only declared.")
    basis = models.SmallIntegerField(choices=_BASES)
    place_key = models.BigIntegerField(help_text="A digest of its name and URL, less the version.")

    class Meta:
        verbose_name_plural = "component copies"

    def __str__(self) -> str:
        return f"Copy {self.pk} of component {self.component_id}"


class ComponentGap(models.Model):
    """A served manifest or Java archive that may hold components which are not known."""

    observation = models.OneToOneField(Observation, models.CASCADE)
    host = models.ForeignKey(Host, models.DO_NOTHING, db_constraint=False)
    cause = models.TextField()

    def __str__(self) -> str:
        return self.cause
