"""The stored totals of large hosts."""

from django.db import models

from search.models.host import Host
from search.values.times import now


class HostSummary(models.Model):
    """The cached totals of one host that is too large to add up during a request."""

    host = models.OneToOneField(Host, models.CASCADE)
    made = models.BigIntegerField(default=now)
    directories = models.TextField(
        help_text="JSON, stored as text so that a faster parser can read it."
    )

    def __str__(self) -> str:
        return f"Summary of {self.host}"
