"""API tokens, single sign-on, the built-in groups and the audit log."""

from django.conf import settings
from django.contrib.auth.models import Group, Permission
from django.db import models
from django.utils import timezone

from search.values.text import printable


class Token(models.Model):
    """One API token. A request that carries it acts as its user. Only its SHA256 is stored."""

    class Scope(models.TextChoices):
        READ = "read", "Search and look up"
        FULL = "full", "Also tag, accept and save"
        METRICS = "metrics", "Only read the metrics"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    scope = models.CharField("may", max_length=10, choices=Scope, default=Scope.READ)
    digest = models.BinaryField(unique=True)
    created = models.DateTimeField(default=timezone.now)
    last_used = models.DateField(null=True)

    def __str__(self) -> str:
        return printable(f"{self.name} ({self.user})")


class Identity(models.Model):
    """One person at the single sign-on provider, and their account here."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE)
    issuer = models.TextField()
    subject = models.TextField()
    is_refused = models.BooleanField(
        default=False, help_text="The account was deactivated since they came with no role."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_once")]

    def __str__(self) -> str:
        return printable(f"{self.subject} at {self.issuer}")


class BuiltInGroup(models.Model):
    """One group that a release has shipped, with every permission that releases have granted it.

    The row stays whatever an administrator does to the group, so an upgrade never undoes that.
    """

    name = models.CharField(max_length=150, unique=True)
    group = models.OneToOneField(Group, models.SET_NULL, null=True)
    granted = models.ManyToManyField(Permission)

    def __str__(self) -> str:
        return self.name


class AuditLogEntry(models.Model):
    """One thing that someone did to the index, its settings or its accounts. Rows never change."""

    when = models.DateTimeField(default=timezone.now)
    who = models.TextField(help_text="The user's name, which stays if the account is deleted.")
    action = models.CharField(max_length=50, db_index=True)
    subject = models.TextField()
    changes = models.JSONField(default=list, help_text="Each is [field, before, after].")

    class Meta:
        db_table = "search_act"
        verbose_name = "audit entry"
        verbose_name_plural = "audit log entries"

    def __str__(self) -> str:
        return printable(f"{self.who} {self.action} {self.subject}")
