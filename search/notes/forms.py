"""Forms for tags and notes."""

import re
from typing import Any

from django import forms

from search.models import Note
from search.store.audit import record
from search.store.outbox import write_transaction
from search.values import InvalidValue
from search.values.hashes import kind_of_hash
from search.values.hosts import canonical_host
from search.values.text import fold, storable


class NoteForm(forms.Form):
    subject = forms.CharField(widget=forms.HiddenInput)
    tag = forms.CharField(required=False, max_length=50)
    text = forms.CharField(required=False, max_length=5000, label="Note")

    def clean_subject(self) -> dict[str, Any]:
        """Return the `Note` field that identifies the subject: its hash or its host name."""
        text = self.cleaned_data["subject"]
        if kind_of_hash(text):
            return {"digest": bytes.fromhex(text)}
        try:
            return {"host_name": canonical_host(text)}
        except InvalidValue:
            raise forms.ValidationError("Give a host name or a whole hash.") from None

    def clean_tag(self) -> str:
        tag = fold(self.cleaned_data["tag"])
        if not re.fullmatch(r"[\w.-]{0,50}", tag):
            raise forms.ValidationError("A tag is one word of letters, digits, dots and dashes.")
        return tag

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["tag"] or self.cleaned_data["text"]):
            raise forms.ValidationError("Give a tag, a note or both.")

    def save(self, author: Any) -> Note:
        """A form that is sent twice adds one note."""
        given = self.cleaned_data
        text = storable(given["text"])
        values = {**given["subject"], "tag": given["tag"], "text": text, "author": author}
        with write_transaction():
            if same := Note.objects.filter(**values).first():
                return same
            note = Note.objects.create(**values)
            changes = {"tag": (None, note.tag), "text": (None, text)}
            record(author, "added", f"note on {note.subject}", changes)
        return note
