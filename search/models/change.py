from django.db import models


class Change(models.Model):
    """What one transaction wrote, waiting for one follower to deal with it and delete the row.

    Ids do not commit in order, so a follower cannot simply remember the last one it saw.
    """

    follower = models.CharField(max_length=30, db_index=True)
    ids = models.JSONField(help_text="Of the hosts whose files changed.")

    def __str__(self) -> str:
        return f"Change {self.pk} for {self.follower}"
