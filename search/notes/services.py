"""Delete notes, and decide who may."""

from typing import Any

from django.db.models import QuerySet

from search.models import Note
from search.store import audit


def removable_notes(user: Any) -> QuerySet[Note]:
    """Return the notes that a user may delete: their own, or all of them for a curator."""
    notes = Note.objects.all()
    return notes if user.has_perm("search.delete_note") else notes.filter(author=user)


def remove_note(note: Note, who: Any) -> None:
    changes = {"tag": (note.tag, None), "text": (note.text, None)}
    audit.record(who, "deleted", f"note on {note.subject}", changes)
    note.delete()
