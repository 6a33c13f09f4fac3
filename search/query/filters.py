"""The filter form beside the search box. Its values become `Term`s, never query text."""

from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any

import django_filters
from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django_filters.fields import RangeField
from django_filters.widgets import DateRangeWidget, RangeWidget

from search.models import Observation
from search.query.conditions import Term
from search.query.errors import QueryError
from search.query.fields import FIELDS
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.countries import country_names, parse_country
from search.values.hosts import parse_asn


class _TermField(forms.CharField):
    """A form field whose cleaned value is a `Term`, or None if it is left blank."""

    def __init__(self, *, search_field: str, operator: str = "", **kwargs: Any) -> None:
        super().__init__(**{"required": False, "max_length": 200, **kwargs})
        self.search_field, self.operator = search_field, operator

    def clean(self, value: Any) -> Term | None:
        text = super().clean(value)
        try:
            return self.read(text) if text else None
        except InvalidValue as error:
            raise forms.ValidationError(str(error)) from None

    def read(self, text: str) -> Term:
        return FIELDS[self.search_field].read(Value(text, self.operator, is_quoted=True))


class _NetworkField(_TermField):
    def read(self, text: str) -> Term:
        try:
            parse_asn(text)
        except InvalidValue:
            return super().read(text)
        return FIELDS["asn"].read(Value(text))


class _TypeField(_TermField):
    FAMILIES = ("application", "audio", "font", "image", "text", "video")

    def read(self, text: str) -> Term:
        if "/" in text or text.lower() in self.FAMILIES:
            return super().read(text)
        return FIELDS["extension"].read(Value(text))


class _HideStockField(forms.BooleanField):
    def clean(self, value: Any) -> Term | None:
        return FIELDS["known"].read(Value("false")) if super().clean(value) else None


class _CountrySelect(forms.Select):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        try:
            code = parse_country(value) if value else ""
        except InvalidValue:
            code = ""
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs), _options(code))


@cache
def _options(chosen: str) -> SafeString:
    """Render the country options. Django's template for each would take longer than the search."""
    countries = [("", "Any"), *sorted(country_names().items(), key=lambda country: country[1])]
    options = ((code, " selected" if code == chosen else "", name) for code, name in countries)
    return format_html_join("", '<option value="{}"{}>{}</option>', options)


class _TermRangeField(RangeField):  # type: ignore[misc]
    def __init__(self, *, search_field: str, **kwargs: Any) -> None:
        ends = tuple(_TermField(search_field=search_field, operator=op) for op in (">=", "<="))
        super().__init__(ends, **kwargs)


def _filter(field_class: type[forms.Field], **options: Any) -> django_filters.Filter:
    declared = django_filters.Filter(**options)
    declared.field_class = field_class
    return declared


def term_range_filter(search_field: str, **options: Any) -> django_filters.Filter:
    """Make a from-to filter for a search field. Its cleaned value is a slice of two `Term`s."""
    return _filter(_TermRangeField, search_field=search_field, **options)


def labelled_range(widget: RangeWidget, label: str, *placeholders: str) -> RangeWidget:
    """Give each end of a range a name of its own, for screen readers."""
    for end, word, hint in zip(
        widget.widgets, ("from", "to"), placeholders or ("", ""), strict=True
    ):
        end.attrs |= {"aria-label": f"{label} {word}", "placeholder": hint or False}
    widget.template_name = "widgets/range.html"
    return widget


def date_range(label: str) -> RangeWidget:
    return labelled_range(DateRangeWidget({"type": "date", "max": date.max.isoformat()}), label)


class SearchFilters(django_filters.FilterSet):  # type: ignore[misc]
    """The filters of the search page and the search API."""

    country = _filter(_TermField, search_field="country", label="Country", widget=_CountrySelect)
    network = _filter(
        _NetworkField,
        search_field="organization",
        label="Network",
        widget=forms.TextInput({"placeholder": "Owner or AS number"}),
    )
    type = _filter(
        _TypeField,
        search_field="mime",
        label="Type",
        widget=forms.TextInput({"placeholder": "image, text/html or sql"}),
    )
    size = term_range_filter(
        "size",
        label="Size",
        widget=labelled_range(RangeWidget(), "Size", "0", "10MB"),
    )
    modified = term_range_filter("modified", label="Modified", widget=date_range("Modified"))
    last_seen = term_range_filter("last_seen", label="Last seen", widget=date_range("Last seen"))
    hide_stock = _filter(_HideStockField, label="Hide stock files")

    def __init__(self, data: Any) -> None:
        super().__init__(data, queryset=Observation.objects.none())

    def terms(self) -> Iterator[Term]:
        """Yield a term for each filter in use. A bad value raises `QueryError`."""
        for name, problems in self.errors.items():
            raise QueryError(f"Bad value for the {name} filter: {problems[0].removesuffix('.')}")
        for value in self.form.cleaned_data.values():
            yield from filter(
                None, (value.start, value.stop) if isinstance(value, slice) else [value]
            )
