"""Write the audit log."""

from collections.abc import Mapping

from django.db.models import Model

from search.models import AuditLogEntry
from search.values.text import storable

Changes = Mapping[str, tuple[object, object]]
"""Maps the name of each changed field to its values before and after."""


def record(who: object, action: str, subject: Model | str, changes: Changes | None = None) -> None:
    if isinstance(subject, Model):
        subject = f"{subject._meta.verbose_name} {subject}"
    AuditLogEntry.objects.create(
        who=storable(str(who)),
        action=action,
        subject=storable(subject),
        changes=[[name, *map(_text, values)] for name, values in (changes or {}).items()],
    )


def _text(value: object) -> str:
    return "" if value is None else storable(str(value))
