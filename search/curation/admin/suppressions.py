from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse

from search.curation.asking import suppress_for
from search.curation.suppressions import count_hidden, lift, purge
from search.curation.tasks import purge_suppressed
from search.jobs import queue
from search.models import Suppression
from search.models.suppression import parse_target
from search.values.text import clean_label, counted, printable
from search.web.admin.fields import ParsedField
from search.web.admin.pages import confirmation, form_page

_MOST_PURGED_WITHOUT_JOB = 5000


class SuppressionForm(forms.Form):
    target = ParsedField(
        parse_target,
        required=True,
        width=80,
        help_text="A host with its subdomains, a URL with all that is under it, or a hash.",
    )
    reason = ParsedField(clean_label, required=True, width=80, max_length=500)


@admin.register(Suppression)
class SuppressionAdmin(admin.ModelAdmin[Suppression]):
    """Adding, lifting and purging each write their own entry in the audit log."""

    list_display = ["target", "kind", "shown_reason", "author", "created"]
    list_filter = ["kind"]
    search_fields = ["target", "reason"]
    ordering = ["-id"]
    fields = ["target", "kind", "shown_reason", "author", "created", "hides"]
    actions = ["lift_selected", "purge_selected"]

    @admin.display(description="Reason")
    def shown_reason(self, suppression: Suppression) -> str:
        return printable(suppression.reason)

    def hides(self, suppression: Suppression) -> str:
        return counted(count_hidden(suppression), "observation")

    def has_change_permission(self, request: HttpRequest, obj: Suppression | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Suppression | None = None) -> bool:
        """Here that word would leave it unclear whether the rows come back or go."""
        return False

    def has_lift_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("search.delete_suppression")

    def has_purge_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("search.delete_observation")

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = SuppressionForm(request.POST or None, initial=request.GET.dict())
        if form.is_valid():
            suppress_for(request, form.cleaned_data["target"], form.cleaned_data["reason"])
            return HttpResponseRedirect(reverse("admin:search_suppression_changelist"))
        return form_page(self, request, "Suppress", form, "Suppress")

    @admin.action(permissions=["lift"], description="Lift: show what they hide again")
    def lift_selected(self, request: HttpRequest, chosen: QuerySet[Suppression]) -> None:
        for suppression in chosen:
            lift(suppression, request.user)
        self.message_user(request, f"Lifted {counted(len(chosen), 'suppression')}.")

    @admin.action(permissions=["purge"], description="Purge: delete what they hide for good")
    def purge_selected(
        self, request: HttpRequest, chosen: QuerySet[Suppression]
    ) -> HttpResponse | None:
        if not request.POST.get("post"):
            losses = {f"Hidden by {row}": self.hides(row) for row in chosen}
            return confirmation(self, request, "purge_selected", losses)
        if sum(map(count_hidden, chosen)) > _MOST_PURGED_WITHOUT_JOB:
            job = queue.enqueue(
                purge_suppressed,
                arguments={"ids": [row.pk for row in chosen], "who": str(request.user)},
                title=f"Purge {counted(len(chosen), 'suppression')}",
                user=request.user,
                link=reverse("admin:search_suppression_changelist"),
            )
            return redirect(job)
        deleted = sum(purge(suppression, request.user) for suppression in chosen)
        self.message_user(request, f"Deleted {counted(deleted, 'observation')}.")
        return None
