from django.conf import settings
from django.db import models


class Upload(models.Model):
    """The report on one file that staff imported through the admin. The file is not kept."""

    name = models.CharField(max_length=255)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    created = models.DateTimeField(auto_now_add=True)
    summary = models.TextField(default="Not finished. Uploading the file again is safe.")
    report = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name
