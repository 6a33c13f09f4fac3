"""Admin pages for tags and notes."""

from django.contrib import admin
from django.http import HttpRequest

from search.models import Note
from search.values.text import printable
from search.web.admin.audited import AuditedAdmin


@admin.register(Note)
class NoteAdmin(AuditedAdmin[Note]):
    kept_on_deletion = ("subject", "tag", "text", "author")
    list_display = fields = readonly_fields = ("subject", "tag", "remark", "author")
    list_select_related = ["author"]
    search_fields = ["host_name", "tag", "text"]

    def remark(self, note: Note) -> str:
        return printable(note.text)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
