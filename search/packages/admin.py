"""Admin pages for the package catalogue."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from search.models import Package, PackageFile
from search.packages.builds import labels_of
from search.packages.deletion import delete_package_files, delete_packages
from search.values.urls import parse_url
from search.web.admin.fields import ParsedField
from search.web.admin.filters import TypedFilter
from search.web.admin.large_tables import LargeTableAdmin, count_in_words


class ChannelFilter(TypedFilter):
    title = parameter_name = "channel"

    def narrow(self, queryset: QuerySet[Any], text: str) -> QuerySet[Any]:
        column = "channel" if queryset.model is Package else "package__channel"
        return queryset.filter(**{column: text})


@admin.register(Package)
class PackageAdmin(LargeTableAdmin[Package]):
    list_display = ["name", "ecosystem", "channel", "summary"]
    sortable_by = ["name"]
    list_filter = [ChannelFilter, "is_sample"]
    search_fields = ["name", "summary"]
    fields = ["channel", "ecosystem", "name", "summary", "archives"]
    readonly_fields = ["channel", "ecosystem", "name", "archives"]
    dependents = PackageFile
    deletion_batch_size = 20

    def archives(self, package: Package) -> str:
        url = reverse("admin:search_packagefile_changelist", query={"package": package.pk})
        return format_html('<a href="{}">{}</a>', url, count_in_words(package.files.all()))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def dependents_of(self, rows: QuerySet[Package]) -> QuerySet[PackageFile]:
        return PackageFile.objects.filter(package__in=rows.values("pk"))

    def delete_rows(self, rows: QuerySet[Package]) -> int:
        return delete_packages(rows)


class PackageFileForm(forms.ModelForm[PackageFile]):
    labels = ParsedField(lambda text: labels_of(text.split(",")), help_text="Separated by commas.")
    url = ParsedField(lambda text: str(parse_url(text)), label="Download URL", width=100)

    def clean(self) -> dict[str, Any]:
        return {name: value or "" for name, value in self.cleaned_data.items()}


@admin.register(PackageFile)
class PackageFileAdmin(LargeTableAdmin[PackageFile]):
    form = PackageFileForm
    list_display = ["name", "package", "type", "version", "platform", "has_contents"]
    list_select_related = ["package"]
    sortable_by = []
    list_filter = [ChannelFilter, "has_contents"]
    search_fields = ["name"]
    readonly_fields = ["package", "name", "type", "version", "platform", "size", "has_contents"]
    fields = [*readonly_fields, "labels", "url"]
    dependents = PackageFile
    deletion_batch_size = 20

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def delete_rows(self, rows: QuerySet[PackageFile]) -> int:
        return delete_package_files(rows)
