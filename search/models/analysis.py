"""What people have said about the index, and what has been worked out from it."""

from django.conf import settings
from django.db import models

from search.models.host import Host
from search.models.observation import Observation
from search.values.text import printable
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


class HostSummary(models.Model):
    """The totals of a host that is too large to add up while a page waits."""

    host = models.OneToOneField(Host, models.CASCADE)
    made = models.BigIntegerField(default=now)
    directories = models.TextField(help_text="As JSON, which is parsed faster outside Django.")

    def __str__(self) -> str:
        return f"Summary of {self.host}"
