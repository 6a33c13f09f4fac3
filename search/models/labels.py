"""Hash lists, tags and notes."""

from django.conf import settings
from django.db import models

from search.values.text import printable
from search.values.times import now


class HashList(models.Model):
    """One named list of hashes. The hashes need not be in the index."""

    name = models.SlugField(unique=True, help_text="The name to search for, as in list:NAME.")
    description = models.CharField(max_length=200, blank=True)
    is_malicious = models.BooleanField(
        "malicious", default=False, help_text="Its files match infected:true."
    )
    is_sample = models.BooleanField("sample", default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class ListedHash(models.Model):
    """One hash on one list. Its length shows which algorithm made it."""

    hash_list = models.ForeignKey(HashList, models.CASCADE, related_name="hashes", db_index=False)
    digest = models.BinaryField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["hash_list", "digest"], name="listed_once")]

    def __str__(self) -> str:
        return bytes(self.digest).hex()


class Note(models.Model):
    """One tag, remark or both, on a host or on a file's content.

    It refers to its subject by host name or by hash, and not by foreign key. So it survives when
    the subject's row is merged with another, or is deleted and imported again.
    """

    host_name = models.CharField(max_length=253, null=True, db_index=True)
    digest = models.BinaryField(null=True, db_index=True)
    tag = models.CharField(max_length=50, blank=True, db_index=True, help_text="Case-folded.")
    text = models.TextField(blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    created = models.BigIntegerField(default=now)
    is_sample = models.BooleanField("sample", default=False)

    def __str__(self) -> str:
        return self.tag or printable(self.text[:50])

    @property
    def subject(self) -> str:
        return self.host_name or bytes(self.digest or b"").hex()
