from typing import Any

from django.db import models

from search.values.text import fold


class Owner(models.Model):
    """One person or team that answers for targets and for their findings."""

    name = models.CharField(max_length=200)
    key = models.TextField(unique=True, help_text="The name, case-folded.")

    class Meta:
        ordering = ["key"]

    def __str__(self) -> str:
        return self.name

    def save(self, *arguments: Any, **options: Any) -> None:
        self.key = fold(self.name)
        super().save(*arguments, **options)

    @classmethod
    def named(cls, name: str) -> "Owner":
        """Return the owner with this name, in any letter case. Add one if there is none."""
        return cls.objects.get_or_create({"name": name}, key=fold(name))[0]
