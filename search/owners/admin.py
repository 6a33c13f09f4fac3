"""The admin pages for owners, and for the estate's digest."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from search.alerts.forms import ADDRESS_FIELDS
from search.models import Delivery, Estate, Owner
from search.models.owners import DigestRecipient
from search.owners.forms import SCHEDULE_FIELDS, EstateForm, OwnerForm
from search.owners.services import delete_owner, save_recipient
from search.values.text import printable
from search.values.times import format_plain
from search.web.admin.audited import MergingAdmin


class RecipientAdmin(MergingAdmin[Any]):
    """The services write the audit log, since it must not hold the whole of a webhook's URL."""

    change_form_template = "admin/search/recipient_form.html"
    readonly_fields = ["signing_secret", "next_time"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        sections: dict[str | None, list[str]] = {
            None: ["name"] * (self.model is Owner),
            "Where to write": ADDRESS_FIELDS + ["signing_secret"] * bool(obj),
            "Digest": SCHEDULE_FIELDS + ["next_time"] * bool(obj),
        }
        return [(title, {"fields": fields}) for title, fields in sections.items() if fields]

    @admin.display(description="Webhook's signing secret")
    def signing_secret(self, recipient: DigestRecipient) -> str:
        return format_html("<code>{}</code>", recipient.webhook_secret)

    @admin.display(description="Next digest (UTC)", ordering="next_digest")
    def next_time(self, recipient: DigestRecipient) -> str:
        if recipient.next_digest:
            return format_plain(recipient.next_digest)
        return "Turned off" if recipient.addresses else "It has no address"

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        for warning in save_recipient(form, request.user):
            self.message_user(request, warning, messages.WARNING)


@admin.register(Owner)
class OwnerAdmin(RecipientAdmin):
    form = OwnerForm
    list_display = ["shown_name", "target_count", "email", "schedule", "next_time", "digests"]
    list_filter = ["schedule"]
    search_fields = ["name", "email"]
    ordering = ["key"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Owner]:
        failed = Delivery.objects.exclude(state=Delivery.State.SENT).exclude(problem="")
        has_failed = Exists(failed.filter(finding_digest__owner=OuterRef("pk")))
        owners: QuerySet[Owner] = super().get_queryset(request)
        return owners.annotate(target_count=Count("targets"), has_failed=has_failed)

    @admin.display(description="Name", ordering="key")
    def shown_name(self, owner: Owner) -> str:
        return printable(owner.name)

    @admin.display(description="Targets", ordering="target_count")
    def target_count(self, owner: Any) -> int:
        return int(owner.target_count)

    def digests(self, owner: Any) -> str:
        is_failing = owner.has_failed or owner.stopped_channels
        text = "Not delivered" if is_failing else ", ".join(owner.addresses).capitalize() or "None"
        return format_html('<a href="{}">{}</a>', owner.deliveries_url, text)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        protected = [f"Target {target}" for owner in objs for target in owner.targets.all()]
        fate = "Its digests are deleted. Findings assigned to it go to their targets' owners."
        return [*map(str, objs), fate], {}, set(), protected

    def delete_model(self, request: HttpRequest, obj: Owner) -> None:
        delete_owner(obj, request.user)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Owner]) -> None:
        for owner in queryset:
            delete_owner(owner, request.user)


@admin.register(Estate)
class EstateAdmin(RecipientAdmin):
    form = EstateForm

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self.change_view(request, str(Estate.load().pk))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Estate | None = None) -> bool:
        return False
