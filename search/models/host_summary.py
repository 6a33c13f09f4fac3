"""The stored totals of large hosts."""

from django.db import models

from search.models.host import Host
from search.values.times import now


class HostSummary(models.Model):
    """The totals of a host that is too large to add up while a page waits."""

    host = models.OneToOneField(Host, models.CASCADE)
    made = models.BigIntegerField(default=now)
    directories = models.TextField(help_text="As JSON, which is parsed faster outside Django.")

    def __str__(self) -> str:
        return f"Summary of {self.host}"
