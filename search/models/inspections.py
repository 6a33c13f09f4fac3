"""The details of inspections. What searches test is in columns of `File` and `Observation`."""

import secrets

from django.db import models

from search.models.file import File
from search.models.observation import Observation
from search.values.times import now


class InspectionDetail(models.Model):
    """The inspection of one content, if it found anything or left anything out.

    A file that was too large to hash has no content row, so its observation stands in.
    """

    file = models.OneToOneField(File, models.CASCADE, null=True)
    observation = models.OneToOneField(Observation, models.CASCADE, null=True)
    inspector = models.BigIntegerField(help_text="Its version.")
    gap = models.TextField(blank=True, help_text="Why it is partial.")

    def __str__(self) -> str:
        return f"Inspection {self.pk}"


class EvidenceItem(models.Model):
    """One secret or label, and where it is. Never a value, or any text of the file."""

    inspection = models.ForeignKey(InspectionDetail, models.CASCADE, related_name="evidence")
    kind = models.TextField()
    member = models.TextField(null=True)
    line = models.BigIntegerField(null=True)
    fingerprint = models.BinaryField(null=True, db_index=True, help_text="None for a label.")

    def __str__(self) -> str:
        return self.kind


class ArchiveMember(models.Model):
    """The path of one file inside an archive."""

    inspection = models.ForeignKey(InspectionDetail, models.CASCADE, related_name="members")
    path = models.TextField()
    folded = models.TextField()

    def __str__(self) -> str:
        return self.path


class ChangedSecret(models.Model):
    """A secret that someone has marked as changed, wherever it is found."""

    fingerprint = models.BinaryField(unique=True)
    who = models.TextField()
    time = models.BigIntegerField(default=now)

    def __str__(self) -> str:
        return bytes(self.fingerprint).hex()


class FingerprintKey(models.Model):
    """The one key of this installation's fingerprints. It is here so that a backup has it."""

    key = models.BinaryField()

    def __str__(self) -> str:
        return "Fingerprint key"

    @classmethod
    def load(cls) -> bytes:
        row, _ = cls.objects.get_or_create(pk=1, defaults={"key": secrets.token_bytes(32)})
        return bytes(row.key)
