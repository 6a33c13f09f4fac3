from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html

from search.ingest.context import Context, parse_encoding
from search.ingest.formats import FORMATS
from search.ingest.run import ingest_stream
from search.models import Upload
from search.store.audit import record
from search.values.text import counted, printable
from search.values.times import DateOrder
from search.values.urls import parse_url
from search.web.admin.audited import AuditedAdmin
from search.web.admin.fields import ParsedField
from search.web.admin.pages import form_page

_MAX_REPORT_LINES = 1000


class UploadForm(forms.Form):
    file = forms.FileField(help_text="Anything that filesearch ingest reads. It is not kept.")
    base_url = ParsedField(
        lambda text: parse_url(text).as_directory(),
        label="Base URL",
        help_text="For a format that names no host (--base-url).",
    )
    strip_prefix = forms.CharField(
        required=False, help_text="The folder that is served at that URL (--strip-prefix)."
    )
    format = forms.ChoiceField(
        required=False, choices=[("", "Recognise it"), *((name, name) for name in FORMATS)]
    )
    encoding = ParsedField(parse_encoding, help_text="For text that is not Unicode (--encoding).")
    date_order = forms.TypedChoiceField(
        required=False,
        coerce=DateOrder,
        empty_value=None,
        choices=[("", "Reject what is ambiguous"), ("dmy", "Day first"), ("mdy", "Month first")],
    )
    dry_run = forms.BooleanField(required=False, help_text="Report, and store nothing.")


@admin.register(Upload)
class UploadAdmin(AuditedAdmin[Upload]):
    list_display = ["name", "created", "user", "summary"]
    list_select_related = ["user"]
    fields = ["name", "created", "user", "summary", "messages"]

    def messages(self, upload: Upload) -> str:
        return format_html('<pre class="report">{}</pre>', upload.report or "None.")

    def has_change_permission(self, request: HttpRequest, obj: Upload | None = None) -> bool:
        return False

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Not Django's own, whose one transaction would lock other writers out throughout."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request.POST, request.FILES) if request.POST else UploadForm()
        if form.is_valid():
            upload = _import(request.user.pk, **form.cleaned_data)
            record(request.user, "imported", upload.name, {"result": (None, upload.summary)})
            return HttpResponseRedirect(reverse("admin:search_upload_change", args=[upload.pk]))
        return form_page(self, request, "Import a file", form, "Upload")


def _import(user_id: Any, file: Any, dry_run: bool, **options: Any) -> Upload:
    upload = Upload.objects.create(name=printable(file.name)[:255], user_id=user_id)
    lines: list[str] = []
    left_out = 0

    def log(message: str) -> None:
        nonlocal left_out
        if len(lines) < _MAX_REPORT_LINES:
            lines.append(printable(message))
        else:
            left_out += 1

    stream = getattr(file.file, "file", file.file)
    outcome = ingest_stream(upload.name, stream, Context(log, **options), dry_run=dry_run)
    upload.summary = f"{outcome}{' (dry run: nothing stored)' * dry_run}"
    upload.summary += "; the file could not be read to its end" * bool(outcome.unreadable)
    upload.summary += f"; {counted(outcome.gaps, 'gap')}, named below" * bool(outcome.gaps)
    upload.report = "\n".join(lines + [f"And {left_out:,} more."] * bool(left_out))
    upload.save()
    return upload
