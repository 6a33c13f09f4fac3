from django.db import models


class OutboxEvent(models.Model):
    """What one transaction wrote, waiting for one subscriber to deal with it and delete the row.

    Ids do not commit in order, so a subscriber cannot simply remember the last one it saw.
    """

    follower = models.CharField(max_length=30, db_index=True)
    ids = models.JSONField(help_text="Of the hosts whose files changed.")

    class Meta:
        db_table = "search_change"

    def __str__(self) -> str:
        return f"Event {self.pk} for {self.follower}"
