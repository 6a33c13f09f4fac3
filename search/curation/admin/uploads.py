from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from search.curation.uploads import queue_upload
from search.ingest.context import parse_encoding
from search.ingest.formats import FORMATS
from search.models import Upload
from search.values.times import DateOrder
from search.values.urls import parse_url
from search.web.admin.audited import AuditedAdmin
from search.web.admin.fields import ParsedField
from search.web.admin.pages import form_page


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text="Anything that filesearch ingest reads. It is deleted afterwards."
    )
    base_url = ParsedField(
        lambda text: parse_url(text).as_directory(),
        label="Base URL",
        help_text="For a format that names no host.",
    )
    strip_prefix = forms.CharField(
        required=False, help_text="The folder that is served at that URL."
    )
    format = forms.ChoiceField(
        required=False, choices=[("", "Recognise it"), *((name, name) for name in FORMATS)]
    )
    encoding = ParsedField(parse_encoding, help_text="For text that is not Unicode.")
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
        if not self.has_add_permission(request):
            raise PermissionDenied
        is_sent = request.method == "POST"
        form = UploadForm(request.POST, request.FILES) if is_sent else UploadForm()
        if form.is_valid():
            return redirect(queue_upload(request.user, **form.cleaned_data))
        return form_page(self, request, "Import a file", form, "Upload")
