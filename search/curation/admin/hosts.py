from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from search.models import Host, Observation, Target
from search.store.deleting import delete_hosts
from search.store.editing import correct_host
from search.values.countries import country_name, parse_country
from search.values.hosts import parse_address, parse_asn, parse_organization
from search.values.record import HostFacts
from search.values.text import fold, printable, quoted
from search.web.admin.fields import ParsedField
from search.web.admin.filters import TypedFilter
from search.web.admin.large_tables import LargeTableAdmin, capped_count, count_in_words


class HostForm(forms.ModelForm[Host]):
    ip = ParsedField(lambda text: str(parse_address(text)), label="Address")
    country_code = ParsedField(parse_country, label="Country", help_text="A code or a name.")
    asn = ParsedField(parse_asn, label="AS number")
    organization = ParsedField(parse_organization, label="Network owner")

    def clean(self) -> None:
        for fact in self.changed_data:
            if self.cleaned_data.get(fact, "") is None and fact not in self.instance.curated:
                cause = "This comes from records or geo data, so it would come straight back."
                self.add_error(fact, f"{cause} You can replace it with another value.")

    def _post_clean(self) -> None:
        """The store sets the facts, from what was changed."""


class CountryFilter(TypedFilter):
    title = parameter_name = "country"

    def narrow(self, queryset: QuerySet[Host], text: str) -> QuerySet[Host]:
        return queryset.filter(country_code=parse_country(text))


class NetworkFilter(TypedFilter):
    title, parameter_name = "AS number", "network"

    def narrow(self, queryset: QuerySet[Host], text: str) -> QuerySet[Host]:
        return queryset.filter(asn=parse_asn(text))


@admin.register(Host)
class HostAdmin(LargeTableAdmin[Host]):
    form = HostForm
    kept_on_deletion = (*HostFacts._fields, "curated")
    list_display = ["name", "ip", "country", "asn", "owner"]
    sortable_by = ["name", "asn"]
    list_filter = [CountryFilter, NetworkFilter]
    search_fields = ["name"]
    search_help_text = "Part of a name, an address or a network owner."
    readonly_fields = ["name", "corrected", "observations", "hide"]
    fieldsets = [
        (None, {"fields": ["name", "observations", "hide"]}),
        (
            "Place",
            {
                "fields": [*HostFacts._fields, "corrected"],
                "description": "A value that you change holds against imports and enrich. "
                "Clear it to go back to what the records and geo databases say.",
            },
        ),
    ]

    def country(self, host: Host) -> str | None:
        return country_name(host.country_code)

    @admin.display(description="Network owner")
    def owner(self, host: Host) -> str | None:
        return host.organization and printable(host.organization)

    def corrected(self, host: Host) -> str:
        return ", ".join(str(HostForm.base_fields[f].label) for f in host.curated) or "Nothing"

    def observations(self, host: Host) -> str:
        url = reverse("admin:search_observation_changelist", query={"q": f"host:={host.name}"})
        return format_html('<a href="{}">{}</a>', url, count_in_words(host.observation_set.all()))

    def hide(self, host: Host) -> str:
        url = reverse("admin:search_suppression_add", query={"target": host.name})
        return format_html('<a href="{}">Suppress it, with its subdomains</a>', url)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Host], search_term: str
    ) -> tuple[QuerySet[Host], bool]:
        text = fold(search_term.strip())
        columns = ("name", "folded", "ip", "organization_folded")
        found = Q(*((f"{column}__contains", text) for column in columns), _connector=Q.OR)
        return queryset.filter(found) if text else queryset, False

    def save_model(self, request: HttpRequest, obj: Host, form: Any, change: bool) -> None:
        corrections = {fact: form.cleaned_data[fact] for fact in form.changed_data}
        correct_host(obj.pk, corrections)
        obj.refresh_from_db()
        for fact, value in corrections.items():
            if value is None and (now := getattr(obj, fact)) is not None:
                label = form[fact].label
                self.message_user(
                    request, f"{label} is back to {quoted(now)}, from records or geo data."
                )

    def remarks_on_deleting(self, rows: QuerySet[Host]) -> list[str]:
        count = capped_count(Target.objects.filter(host_name__in=rows.values("name")))
        remark = f"Targets that remain, and whose next scans will add the files again: {count:,}."
        return [f"{remark} Delete those too, or suppress the host."] if count else []

    def dependents_of(self, rows: QuerySet[Host]) -> QuerySet[Observation]:
        return Observation.objects.filter(host__in=rows.values("pk"))

    def delete_rows(self, rows: QuerySet[Host]) -> int:
        return delete_hosts(rows)
