import re
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from search.backends.suppression import all_hidden
from search.models import File, Observation
from search.query.errors import QueryError
from search.store.deleting import delete_files
from search.store.editing import correct_file, try_edit
from search.values import InvalidValue
from search.values.hashes import HEX_LENGTHS
from search.web.admin.fields import HASH_FIELDS, cleaned_hashes, hash_field, initial_hashes
from search.web.admin.large_tables import LargeTableAdmin, count_in_words


class FileForm(forms.ModelForm[File]):
    sha256_hex = hash_field("sha256")
    sha1_hex = hash_field("sha1")
    md5_hex = hash_field("md5")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(initial_hashes(self.instance.hashes))

    def clean(self) -> None:
        if self.errors:
            return
        if not any(cleaned_hashes(self)):
            raise forms.ValidationError("A file needs at least one hash.")
        try:
            try_edit(lambda: correct_file(self.instance.pk, cleaned_hashes(self)))
        except InvalidValue as error:
            raise forms.ValidationError(f"Not saved: {error}.") from None


class MissingHashFilter(admin.SimpleListFilter):
    title, parameter_name = "missing hash", "missing"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(kind, f"No {kind.upper()}") for kind in HEX_LENGTHS]

    def queryset(self, request: HttpRequest, queryset: QuerySet[File]) -> QuerySet[File]:
        kind = self.value() or ""
        return queryset.filter(**{kind: None}) if kind in HEX_LENGTHS else queryset


@admin.register(File)
class FileAdmin(LargeTableAdmin[File]):
    form = FileForm
    list_display = ["id", "shown_sha256", "shown_sha1", "shown_md5"]
    list_display_links = ["id", "shown_sha256"]
    sortable_by = ["id"]
    list_filter = [MissingHashFilter]
    search_fields = ["sha256"]
    search_help_text = "A SHA256, SHA1 or MD5, or the start of one."
    fields = [*HASH_FIELDS, "observations"]
    readonly_fields = ["observations"]

    @admin.display(description="SHA256")
    def shown_sha256(self, file: File) -> str | None:
        return file.hashes.as_hex()["sha256"]

    @admin.display(description="SHA1")
    def shown_sha1(self, file: File) -> str | None:
        return file.hashes.as_hex()["sha1"]

    @admin.display(description="MD5")
    def shown_md5(self, file: File) -> str | None:
        return file.hashes.as_hex()["md5"]

    def observations(self, file: File) -> str:
        url = reverse("admin:search_observation_changelist", query={"q": f"hash:{file}"})
        return format_html('<a href="{}">{}</a>', url, count_in_words(file.observation_set.all()))

    def get_fields(self, request: HttpRequest, obj: File | None = None) -> Any:
        if self.has_change_permission(request, obj):
            return self.fields
        return ["shown_sha256", "shown_sha1", "shown_md5", "observations"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[File], search_term: str
    ) -> tuple[QuerySet[File], bool]:
        start = search_term.strip()
        if not start:
            return queryset, False
        if not re.fullmatch("[0-9a-fA-F]{1,64}", start):
            raise QueryError("A hash is up to 64 hex digits")
        ranges = [
            (f"{kind}__range", [bytes.fromhex(start.ljust(length, digit)) for digit in "0f"])
            for kind, length in HEX_LENGTHS.items()
            if len(start) <= length
        ]
        return queryset.filter(Q(*ranges, _connector=Q.OR)), False

    def save_model(self, request: HttpRequest, obj: File, form: Any, change: bool) -> None:
        obj.pk = correct_file(obj.pk, cleaned_hashes(form))
        obj.refresh_from_db()

    def response_change(self, request: HttpRequest, obj: File) -> HttpResponse:
        response = super().response_change(request, obj)
        if "_continue" in request.POST:
            # The file that was being edited may have been merged into another.
            response["Location"] = reverse("admin:search_file_change", args=[obj.pk])
        return response

    def undeletable(self, rows: QuerySet[File]) -> dict[int, str]:
        cause = "is suppressed, and the suppression needs its hashes. Purge or lift that instead."
        return {file.pk: f"{file} {cause}" for file in rows.filter(id__in=all_hidden().files)}

    def dependents_of(self, rows: QuerySet[File]) -> QuerySet[Observation]:
        return Observation.objects.filter(file__in=rows.values("pk"))

    def delete_rows(self, rows: QuerySet[File]) -> int:
        return delete_files(rows)
