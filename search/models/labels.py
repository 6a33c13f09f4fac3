"""Hash lists, tags and notes."""

from django.conf import settings
from django.db import models

from search.values.text import printable
from search.values.times import now


class HashList(models.Model):
    """Hashes kept under a name. They need not be in the index."""

    name = models.SlugField(unique=True, help_text="What list: takes.")
    description = models.CharField(max_length=200, blank=True)
    is_malicious = models.BooleanField(
        "malicious", default=False, help_text="Its files answer to infected:true."
    )
    is_sample = models.BooleanField("sample", default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class ListedHash(models.Model):
    """One hash on one list. Its length tells its kind."""

    hash_list = models.ForeignKey(HashList, models.CASCADE, related_name="hashes", db_index=False)
    digest = models.BinaryField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["hash_list", "digest"], name="listed_once")]

    def __str__(self) -> str:
        return bytes(self.digest).hex()


class Note(models.Model):
    """A tag, a remark or both, on a host or a content.

    It goes by name or hash, and so outlasts rows that are merged, or deleted and imported again.
    """

    host_name = models.CharField(max_length=253, null=True, db_index=True)
    digest = models.BinaryField(null=True, db_index=True)
    tag = models.CharField(max_length=50, blank=True, db_index=True, help_text="Folded.")
    text = models.TextField(blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    created = models.BigIntegerField(default=now)
    is_sample = models.BooleanField("sample", default=False)

    def __str__(self) -> str:
        return self.tag or printable(self.text[:50])

    @property
    def subject(self) -> str:
        return self.host_name or bytes(self.digest or b"").hex()
