"""The form for one target."""

import re
from datetime import date
from typing import Any

from django import forms

from search.http.options import credentials_in, tls_context
from search.models import Target
from search.monitoring.named_paths import parse_named_paths
from search.monitoring.targets import PASSWORD_PREFIX, key_of
from search.values import InvalidValue
from search.values.text import clean_label
from search.values.times import DateOrder, parse_time, to_datetime
from search.values.urls import parse_given_url, parse_url
from search.web.admin.fields import ParsedField

# The admin, the API, the `targets` command and files of targets all take their fields from here.
SECTIONS: dict[str | None, list[str]] = {
    None: ["url", "owner", "authorised_by", "authorised_until"],
    "Schedule": ["interval_hours", "rehash_interval_days"],
    "Crawl": [
        "exclusions",
        "also_paths",
        "hashes",
        "inspects",
        "obeys_robots",
        "connections",
        "rate",
    ],
    "Budgets": ["max_depth", "max_files", "max_megabytes", "max_minutes"],
    "Access": ["username", "password_variable", "ca_certificate", "verifies_tls"],
}
TARGET_FIELDS = [name for names in SECTIONS.values() for name in names]
LIST_FIELDS = ("exclusions", "also_paths")
"""Their text has one item a line. In JSON they are lists."""


def parse_day(text: str, order: DateOrder | None = None) -> date:
    return to_datetime(parse_time(text, order).seconds).date()


class _DayField(forms.DateField):
    """A date in any common format. Django would read 03/04/2027 the American way without a word."""

    def to_python(self, value: Any) -> date | None:
        try:
            return (
                parse_day(value) if value and isinstance(value, str) else super().to_python(value)
            )
        except InvalidValue as error:
            raise forms.ValidationError(f"{error}; write it like 2027-04-03") from None


def _target_url(text: str) -> str:
    if credentials_in(text):
        raise InvalidValue("Leave the password out of the URL, and use the Access fields.")
    return parse_given_url(text).spelling


class TargetForm(forms.ModelForm[Target]):
    url = ParsedField(_target_url, label="URL", required=True, width=80)

    class Meta:
        model = Target
        fields = TARGET_FIELDS
        field_classes = {"authorised_until": _DayField}
        widgets = {
            name: forms.Textarea({"rows": 3, "cols": 66})
            for name in (*LIST_FIELDS, "ca_certificate")
        }

    def clean_owner(self) -> str:
        return clean_label(self.cleaned_data["owner"])

    def clean_also_paths(self) -> str:
        text: str = self.cleaned_data["also_paths"]
        if url := self.cleaned_data.get("url"):
            try:
                parse_named_paths(text, parse_url(url))
            except InvalidValue as error:
                raise forms.ValidationError(str(error)) from None
        return text

    def clean_ca_certificate(self) -> str:
        pem: str = self.cleaned_data["ca_certificate"]
        try:
            if pem:
                tls_context(pem)
        except InvalidValue as error:
            raise forms.ValidationError(str(error)) from None
        return pem

    def clean_password_variable(self) -> str:
        name: str = self.cleaned_data["password_variable"]
        # Any other name would let staff send the worker's own secrets to a server of their choice.
        if (name or self.cleaned_data.get("username")) and not re.fullmatch(
            f"{PASSWORD_PREFIX}\\w+", name
        ):
            raise forms.ValidationError(
                f"Give a name such as {PASSWORD_PREFIX}FILES, not a password."
            )
        return name

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        if Target.objects.filter(key=key_of(parse_url(url))).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("This URL is a target already.")
        return url
