from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from search.backends.loading import load_records
from search.models import Observation
from search.query.reader import read_query
from search.store.deleting import delete_observations
from search.store.editing import save_observation, try_edit
from search.values import InvalidValue
from search.values.media_types import parse_media_type
from search.values.record import Record, Status
from search.values.sizes import MAX_SIZE_BYTES, format_size
from search.values.text import printable
from search.values.times import format_plain, now, parse_time
from search.values.urls import parse_url
from search.web.admin.fields import (
    HASH_FIELDS,
    ParsedField,
    cleaned_hashes,
    hash_field,
    initial_hashes,
)
from search.web.admin.filters import TypedFilter, matching
from search.web.admin.large_tables import LargeTableAdmin

_TIMES = ("modified", "first_seen", "last_seen")


def _time_field(**options: Any) -> ParsedField:
    return ParsedField(lambda text: parse_time(text).seconds, help_text="In UTC.", **options)


class ObservationForm(forms.ModelForm[Observation]):
    url = ParsedField(parse_url, label="URL", required=True, width=100)
    sha256_hex = hash_field("sha256")
    sha1_hex = hash_field("sha1")
    md5_hex = hash_field("md5")
    mime = ParsedField(parse_media_type, label="Media type")
    size = forms.IntegerField(
        required=False, min_value=0, max_value=MAX_SIZE_BYTES, help_text="In bytes."
    )
    modified = _time_field()
    first_seen = _time_field(required=True)
    last_seen = _time_field(required=True)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        initial: dict[str, Any] = dict(self.initial)
        if self.instance.pk:
            record = load_records([self.instance.pk])[self.instance.pk]
            initial |= {
                "url": str(record.url),
                "mime": record.mime,
                **initial_hashes(record.hashes),
            }
        else:
            initial |= {"first_seen": now(), "last_seen": now(), "status": Status.PRESENT.value}
            initial |= {"size_is_exact": True, "modified_is_exact": True}
        times = {
            name: format_plain(initial[name]) for name in _TIMES if initial.get(name) is not None
        }
        self.initial = initial | times

    def clean(self) -> None:
        if self.errors:
            return
        values = {k: v for k, v in self.cleaned_data.items() if k not in HASH_FIELDS}
        values["status"] = Status(values["status"])
        self.record = record = Record(**values, hashes=cleaned_hashes(self))
        if not record.url.name and not record.url.query:
            self.add_error("url", "This is a directory, not a file.")
        elif record.first_seen > record.last_seen:
            self.add_error("first_seen", "This is later than the last sighting.")
        elif record.last_seen > now():
            self.add_error("last_seen", "This is in the future.")
        else:
            try:
                try_edit(lambda: save_observation(record, self.instance.pk))
            except InvalidValue as error:
                raise forms.ValidationError(f"Not saved: {error}.") from None

    def _post_clean(self) -> None:
        """The store sets the row, from `record`."""


class HostFilter(TypedFilter):
    title, parameter_name = "host", "host"


class CountryFilter(TypedFilter):
    title, parameter_name = "country", "country"


class MediaTypeFilter(TypedFilter):
    title, parameter_name = "media type", "mime"


@admin.register(Observation)
class ObservationAdmin(LargeTableAdmin[Observation]):
    form = ObservationForm
    kept_on_deletion = ("file", "size")
    list_display = ["filename", "server", "folder", "shown_size", "status", "shown_last_seen"]
    sortable_by = ["shown_size", "shown_last_seen"]
    list_filter = ["status", "is_unlisted", "is_sample", HostFilter, CountryFilter, MediaTypeFilter]
    search_fields = ["name__folded"]
    search_help_text = (
        "A query, as on the search page. Here it also finds what is gone or replaced."
    )
    fields = [
        "url",
        "status",
        *HASH_FIELDS,
        "mime",
        ("size", "size_is_exact"),
        ("modified", "modified_is_exact"),
        "first_seen",
        "last_seen",
    ]

    @admin.display(description="File name")
    def filename(self, observation: Observation) -> str:
        query = observation.query_string
        return printable(observation.name.raw) + (f"?{query}" if query else "")

    @admin.display(description="Host")
    def server(self, observation: Observation) -> str:
        url = reverse("admin:search_host_change", args=[observation.host_id])
        return format_html('<a href="{}">{}</a>', url, observation.url.authority)

    @admin.display(description="Directory")
    def folder(self, observation: Observation) -> str:
        return printable(observation.directory.raw)

    @admin.display(description="Size", ordering="size")
    def shown_size(self, observation: Observation) -> str | None:
        return None if observation.size is None else format_size(observation.size)

    @admin.display(description="Last seen (UTC)", ordering="last_seen")
    def shown_last_seen(self, observation: Observation) -> str:
        return format_plain(observation.last_seen)

    def get_fields(self, request: HttpRequest, obj: Observation | None = None) -> Any:
        if obj is None or self.has_change_permission(request, obj):
            return self.fields
        return [*self.list_display, "file", "media_type"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Observation]:
        related = ("host", "directory", "name", "file", "media_type")
        return Observation.objects.select_related(*related).order_by("-id")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Observation], search_term: str
    ) -> tuple[QuerySet[Observation], bool]:
        return matching(queryset, read_query(search_term).explicit), False

    def save_model(self, request: HttpRequest, obj: Observation, form: Any, change: bool) -> None:
        obj.pk = save_observation(form.record, obj.pk)
        obj.refresh_from_db()

    def delete_rows(self, rows: QuerySet[Observation]) -> int:
        return delete_observations(rows)
