"""Adding many targets from a file."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from django import forms

from search.ingest.context import Context, Unreadable
from search.ingest.formats.url_list import NEEDS_HEADER, has_more_columns
from search.ingest.source import Source
from search.models import Target
from search.monitoring.forms import TargetForm
from search.monitoring.targets import key_of
from search.values import InvalidValue
from search.values.text import counted, printable, quoted
from search.values.times import parse_time, to_datetime
from search.values.urls import parse_url

_OWN_TO_A_ROW = ("url", "owner", "authorised_by", "authorised_until", "interval_hours")
_MAX_ERRORS_SHOWN = 20


class ManyTargetsForm(forms.ModelForm[Target]):
    """Adds all of the file's new targets, or none. Those that exist are left as they are."""

    file = forms.FileField(
        help_text="One URL a line, or CSV with a url column. The columns owner, authorised_by, "
        "authorised_until and interval_hours take the place of the values below."
    )
    field_order = ["file"]

    class Meta:
        model = Target
        fields = [*_OWN_TO_A_ROW[1:], "rehash_interval_days", "exclusions", "hashes", "connections"]
        widgets = {"authorised_until": forms.DateInput({"type": "date"}), **TargetForm.Meta.widgets}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.targets: list[Target] = []
        self.remarks: list[str] = []
        for name in ("owner", "authorised_by", "authorised_until"):
            self.fields[name].required = False

    def _post_clean(self) -> None:
        """Each row is checked as a target of its own."""

    def clean(self) -> None:
        if self.errors:
            return
        row_form = forms.modelform_factory(Target, TargetForm, fields=["url", *self.Meta.fields])
        problems, keys, repeats = [], set(Target.objects.values_list("key", flat=True)), 0
        try:
            for number, row in self._rows():
                form = row_form({**self.cleaned_data, **row})
                if _key(row["url"]) in keys:
                    repeats += 1
                elif form.is_valid():
                    keys.add(key_of(form.instance.start))
                    self.targets.append(form.instance)
                else:
                    problems += [
                        f"Line {number}, {name}: {errors[0]}"
                        for name, errors in form.errors.items()
                    ]
        except (Unreadable, csv.Error) as error:
            problems.append(f"The file cannot be read: {error}.")
        if not (problems or self.targets or repeats):
            problems.append("The file holds no URL.")
        if more := problems[_MAX_ERRORS_SHOWN:]:
            problems[_MAX_ERRORS_SHOWN:] = [f"And {len(more):,} more."]
        if problems:
            raise forms.ValidationError(["Nothing was added.", *problems])
        if repeats:
            self.remarks.append(f"Already there, and left alone: {counted(repeats, 'target')}.")

    def _rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        upload = self.cleaned_data["file"]
        source = Source(
            printable(upload.name), io.BytesIO(upload.read()), Context(self.remarks.append)
        )
        headings, delimiter = ["url"], ""
        for number, line in source.lines():
            if not line.strip(" ,;\t\r\n") or line.startswith("#"):
                continue
            if not delimiter and re.search(r'(?i)(?:^|[,;\t])[ "]*url[ "]*(?:[,;\t]|\s*$)', line):
                delimiter = max(",;\t", key=line.count)
                cells = next(csv.reader([line], delimiter=delimiter))
                headings = [
                    re.sub(r"\W+", "_", c.strip().lower()).replace("ized", "ised") for c in cells
                ]
                self.remarks += [
                    f"Ignored the column {quoted(h)}." for h in headings if h not in _OWN_TO_A_ROW
                ]
                continue
            if not delimiter and has_more_columns(line):
                raise Unreadable(f"in line {number}, {NEEDS_HEADER}")
            cells = next(csv.reader([line], delimiter=delimiter)) if delimiter else [line]
            pairs = zip(headings, map(str.strip, cells), strict=False)
            row: dict[str, Any] = {
                "url": "",
                **{k: v for k, v in pairs if v and k in _OWN_TO_A_ROW},
            }
            if "authorised_until" in row:
                row["authorised_until"] = _date(row["authorised_until"], number)
            yield number, row


def _key(url: str) -> int | None:
    try:
        return key_of(parse_url(url))
    except InvalidValue:
        return None


def _date(text: str, line_number: int) -> date:
    """Django would read 03/04/2027 the American way without a word."""
    try:
        return to_datetime(parse_time(text).seconds).date()
    except InvalidValue as error:
        raise Unreadable(f"in line {line_number}, {error}; write it like 2027-04-03") from None
