"""The database's record of the search cluster's indexes."""

from enum import StrEnum

from django.db import models


class ClusterIndex(models.Model):
    """One index on the cluster. While there is any, every process queues jobs for its writes."""

    class State(models.TextChoices):
        BUILDING = "building"
        LIVE = "live"
        RETIRED = "retired", "retired, and yet to be deleted"

    name = models.CharField(max_length=100, unique=True)
    alias = models.CharField(max_length=100, help_text="What searches ask. One for a database.")
    state = models.CharField(max_length=10, choices=State)
    shards = models.IntegerField()
    replicas = models.IntegerField()
    version = models.BigIntegerField(
        default=1, help_text="Each write raises it, so that a stale copy of a row cannot win."
    )

    def __str__(self) -> str:
        return self.name

    @property
    def write_alias(self) -> str:
        """The alias to write to. Writing to the name would recreate a lost index, empty."""
        return f"{self.name}-writes"


class ClusterJob(StrEnum):
    """The tasks that keep the cluster up to date. A job ends once its rows can be searched."""

    OBSERVATIONS = "cluster-observations"
    DELETED = "cluster-deleted"
    HOSTS = "cluster-hosts"
    """All observations of some hosts."""
    COPY = "cluster-copy"
    """A range of observations, for the index that is being built."""
    UPKEEP = "cluster-upkeep"
    """Creating the first index, switching to a built one, and deleting retired ones."""
