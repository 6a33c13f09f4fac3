"""Querysets and filters that the catalogue's pages and API share."""

from typing import Any

import django_filters
from django import forms
from django.db.models import Case, Count, F, OuterRef, Q, QuerySet, Subquery, When
from django.http import Http404
from django_filters.widgets import RangeWidget

from search.backends.suppression import hidden_digests
from search.models import Package, PackageFile, PackageMember
from search.models.suppression import Suppressed
from search.query.conditions import Between
from search.query.filters import date_range, labelled_range, term_range_filter
from search.values.versions import NPM, name_key, package_key, version_key

PAGE_SIZE = 25
SORT_COLUMNS = {
    "name": "name",
    "type": "type",
    "version": "version_key",
    "platform": "platform",
    "labels": "labels",
    "updated": "updated",
    "size": "size",
    "downloads": "downloads",
}
DEFAULT_SORT = "-updated"


def packages() -> QuerySet[Package]:
    files = PackageFile.objects.filter(package=OuterRef("pk"))

    def count(rows: QuerySet[PackageFile]) -> Subquery:
        return Subquery(rows.values("package").annotate(n=Count("id")).values("n"))

    return Package.objects.annotate(
        latest_version=Subquery(files.order_by("-version_key").values("version")[:1]),
        file_count=count(files),
        read_count=count(files.filter(has_contents=True)),
    ).order_by("name", "channel", "ecosystem")


def files_of(package: Package) -> QuerySet[PackageFile]:
    """Return a package's archives, except those whose hash or download URL is suppressed."""
    hidden, suppressed = hidden_digests(), Suppressed.load()
    urls = package.files.values_list("url", flat=True) if suppressed else []
    files = package.files.exclude(url__in=list(filter(suppressed.is_named_in, urls)))
    return files.exclude(sha256__in=hidden).exclude(md5__in=hidden)


def get_package_or_404(channel: str, name: str) -> Package:
    """Find a package by any spelling of its name. The exact spelling wins if there are several."""
    ecosystem = NPM if name.startswith(f"{NPM}:") else ""
    name = name.removeprefix(f"{NPM}:").replace("+", "/") if ecosystem else name
    key = package_key(name, ecosystem)
    alike = Package.objects.filter(channel=channel, ecosystem=ecosystem, key=key)
    if "\0" in channel + name or not alike:
        raise Http404("The catalogue has no such package.")
    return min(alike, key=lambda package: package.name != name)


class PackageFilters(django_filters.FilterSet):  # type: ignore[misc]
    q = django_filters.CharFilter(
        method="search", label="Search", help_text="Part of a name or a summary."
    )
    channel = django_filters.CharFilter(label="Channel", help_text="Only this channel.")

    def search(self, rows: QuerySet[Package], name: str, text: str) -> QuerySet[Package]:
        def named(lookup: str) -> Q:
            return Q((lookup, name_key(text))) | Q((lookup, package_key(text, NPM)))

        closeness = Case(
            When(named("key"), then=0), When(named("key__startswith"), then=1), default=2
        )
        found = rows.filter(named("key__contains") | Q(summary__icontains=text))
        return found.order_by(closeness, "name", "channel", "ecosystem")


def _within(rows: QuerySet[PackageFile], column: str, ends: slice) -> QuerySet[PackageFile]:
    for term in filter(None, (ends.start, ends.stop)):
        assert isinstance(term.condition, Between)
        bounds = {f"{column}__gte": term.condition.low, f"{column}__lte": term.condition.high}
        rows = rows.filter(**{lookup: end for lookup, end in bounds.items() if end is not None})
    return rows


class FileFilters(django_filters.FilterSet):  # type: ignore[misc]
    """Filters for the archives of one package."""

    version = django_filters.CharFilter(label="Version", widget=forms.Select)
    platform = django_filters.CharFilter(label="Platform", widget=forms.Select)
    type = django_filters.CharFilter(label="Type", widget=forms.Select)
    label = django_filters.CharFilter(label="Label", widget=forms.Select, method="with_label")
    size = term_range_filter(
        "size",
        label="Size",
        widget=labelled_range(RangeWidget(), "Size", "0", "10MB"),
        method=_within,
    )
    updated = term_range_filter(
        "modified", label="Updated", widget=date_range("Updated"), method=_within
    )
    sort = django_filters.ChoiceFilter(
        choices=[(sign + name,) * 2 for name in SORT_COLUMNS for sign in ("", "-")],
        widget=forms.HiddenInput,
        method=lambda rows, name, sort: rows,
    )

    def with_label(self, rows: QuerySet[PackageFile], name: str, label: str) -> Any:
        sets = self.queryset.values_list("labels", flat=True).distinct()
        return rows.filter(labels__in=[labels for labels in sets if label in labels.split(",")])

    @property
    def chosen_sort(self) -> str:
        return (self.is_valid() and self.form.cleaned_data["sort"]) or DEFAULT_SORT

    def filter_queryset(self, queryset: QuerySet[PackageFile]) -> QuerySet[PackageFile]:
        column = F(SORT_COLUMNS[self.chosen_sort.lstrip("-")])
        order = column.desc if self.chosen_sort.startswith("-") else column.asc
        rows: QuerySet[PackageFile] = super().filter_queryset(queryset)
        return rows.order_by(order(nulls_last=True), "-version_key", "name")

    def populate_choices(self) -> None:
        """Fill each drop-down with the values that this package's archives have."""
        rows = self.queryset.values_list("version", "platform", "type", "labels").distinct()
        versions, platforms, types, labels = ({row[i] for row in rows} for i in range(4))
        choices = {
            "version": sorted(versions, key=version_key, reverse=True),
            "platform": sorted(platforms),
            "type": sorted(types),
            "label": sorted({label for each in labels for label in each.split(",")}),
        }
        for name, values in choices.items():
            values = [value for value in dict.fromkeys([*values, self.data.get(name)]) if value]
            self.form.fields[name].widget.choices = [("", "Any"), *zip(values, values, strict=True)]


class MemberFilters(django_filters.FilterSet):  # type: ignore[misc]
    path = django_filters.CharFilter(
        lookup_expr="icontains", label="Path", help_text="Part of the path."
    )

    def filter_queryset(self, queryset: QuerySet[PackageMember]) -> QuerySet[PackageMember]:
        rows: QuerySet[PackageMember] = super().filter_queryset(queryset)
        return rows.exclude(sha256__in=hidden_digests()).order_by("path", "id")
