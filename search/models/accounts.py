"""Who may come in, and what they have done."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from search.values.text import printable


class Token(models.Model):
    """One key to the API, which acts as its user. Only its SHA256 is kept."""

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


class AuditLogEntry(models.Model):
    """One thing that someone did to the index, its settings or its accounts. Rows never change."""

    when = models.DateTimeField(default=timezone.now)
    who = models.TextField(help_text="As text, so that it outlasts the account.")
    action = models.CharField(max_length=50, db_index=True)
    subject = models.TextField()
    changes = models.JSONField(default=list, help_text="Each is [field, before, after].")

    class Meta:
        db_table = "search_act"
        verbose_name = "audit entry"
        verbose_name_plural = "audit log entries"

    def __str__(self) -> str:
        return printable(f"{self.who} {self.action} {self.subject}")
