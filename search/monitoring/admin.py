from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.timezone import localdate

from search.models import Target
from search.monitoring import targets
from search.monitoring.forms import SECTIONS, TargetForm
from search.monitoring.target_edits import AUDITED_ON_DELETION, store_edits
from search.monitoring.upload_form import ManyTargetsForm
from search.store.audit import record
from search.values.text import counted, printable
from search.web.admin.audited import AuditedAdmin
from search.web.admin.pages import form_page
from search.web.confirming import confirm


@admin.register(Target)
class TargetAdmin(AuditedAdmin[Target]):
    kept_on_deletion = AUDITED_ON_DELETION
    form = TargetForm
    fieldsets = [(title, {"fields": tuple(fields)}) for title, fields in SECTIONS.items()]
    list_display = ["url", "owner_name", "authorised_until", "latest", "next_scan"]
    list_select_related = ["last_scan"]
    list_filter = ["authorised_until"]
    search_fields = ["url", "owner"]
    ordering = ["host_name", "id"]
    actions = ["scan_now"]

    @admin.display(description="owner", ordering="owner")
    def owner_name(self, target: Target) -> str:
        return printable(target.owner)

    @admin.display(description="Last scan")
    def latest(self, target: Target) -> str | None:
        scan = target.last_scan
        return (
            format_html('<a href="{}">{}</a>', scan.get_absolute_url(), scan.outcome)
            if scan
            else None
        )

    def save_model(self, request: HttpRequest, obj: Target, form: Any, change: bool) -> None:
        if "authorised_until" in form.changed_data and obj.authorised_until < localdate():
            day = obj.authorised_until
            effect = (
                f"{day.day} {day:%B %Y} has passed, so {obj.url} will not be scanned or checked."
            )
            confirm(request, "Save a date in the past?", effect)
        targets.save_target(obj)
        if "_scan" in request.POST:
            self.scan_now(request, Target.objects.filter(pk=obj.pk))

    @admin.action(permissions=["change"], description="Scan now")
    def scan_now(self, request: HttpRequest, chosen: QuerySet[Target]) -> None:
        requested = targets.request_scans(chosen)
        if requested:
            record(request.user, "asked to scan", ", ".join(map(str, chosen)))
            self.message_user(
                request, f"The next free worker will scan {counted(requested, 'target')}."
            )
        if expired := chosen.count() - requested:
            cause = "it is suppressed or its authorisation has expired"
            message = f"Not scanned, since {cause}: {counted(expired, 'target')}."
            self.message_user(request, message, messages.WARNING)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.add_many)
        return [path("add-many/", view, name="search_target_add_many"), *super().get_urls()]

    def add_many(self, request: HttpRequest) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = ManyTargetsForm(request.POST, request.FILES) if request.POST else ManyTargetsForm()
        if form.is_valid():
            store_edits(form.edits, request.user)
            self.message_user(request, f"Added {counted(len(form.edits), 'target')}.")
            for remark in form.remarks:
                self.message_user(request, remark, messages.WARNING)
            return HttpResponseRedirect(reverse("admin:search_target_changelist"))
        return form_page(self, request, "Add targets from a file", form, "Upload")
