"""What the database knows of a search cluster. Both tables are empty where there is none."""

from django.db import models

from search.values.times import now


class ClusterIndex(models.Model):
    """One index on the cluster. While there is any, every process records its writes as tasks."""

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
        """Writing to a name would make a new, empty index if this one had been lost."""
        return f"{self.name}-writes"


class ClusterTask(models.Model):
    """Rows that a worker must send to the cluster. It is deleted once they can be searched."""

    class Kind(models.TextChoices):
        OBSERVATIONS = "observations"
        DELETED = "deleted", "deleted observations"
        HOSTS = "hosts", "all observations of hosts"
        COPY = "copy", "a range of observations, for an index that is being built"

    kind = models.CharField(max_length=20, choices=Kind, db_index=True)
    ids = models.JSONField(help_text="For a range, its first id and the one after its last.")
    size = models.IntegerField(help_text="How many ids it stands for.")
    changed = models.BigIntegerField(null=True, default=now, db_index=True)
    index = models.ForeignKey(ClusterIndex, models.CASCADE, null=True, help_text="For a range.")
    lease_holder = models.CharField(max_length=32, blank=True)
    lease_until = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Task {self.pk}: {self.kind}"
