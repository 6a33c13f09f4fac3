"""The admin's form that adds many targets from a file."""

import io
from typing import Any

from django import forms

from search.ingest.context import Context
from search.models import Target
from search.monitoring.forms import TargetForm
from search.monitoring.target_edits import Edit, Row, check_rows, key_in
from search.monitoring.target_file import read_targets
from search.values.text import counted
from search.web.edits import BadFields


class ManyTargetsForm(forms.ModelForm[Target]):
    """Checks all of the file's new targets. Those that exist are left as they are."""

    file = forms.FileField(
        help_text="One URL a line, CSV with a url column, or JSON Lines. A column for any field "
        "of a target, such as owner or authorised_until, takes the place of the value below."
    )
    field_order = ["file"]

    class Meta:
        model = Target
        fields = [
            *("owner", "authorised_by", "authorised_until", "interval_hours"),
            *("rehash_interval_days", "exclusions", "hashes", "connections"),
        ]
        widgets = {"authorised_until": forms.DateInput({"type": "date"}), **TargetForm.Meta.widgets}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.edits: list[Edit] = []
        self.remarks: list[str] = []
        for name in ("owner", "authorised_by", "authorised_until"):
            self.fields[name].required = False

    def _post_clean(self) -> None:
        """Each row is checked as a target of its own."""

    def clean(self) -> None:
        if self.errors:
            return
        defaults = dict(self.cleaned_data)
        upload, context = defaults.pop("file"), Context(self.remarks.append)
        try:
            rows = read_targets(upload.name, io.BytesIO(upload.read()), context, defaults)
            self.edits = check_rows(_new_rows(rows))
        except BadFields as error:
            raise forms.ValidationError(["Nothing was added.", *error.shown()]) from None
        if repeats := len(rows) - len(self.edits):
            self.remarks.append(f"Already there, and left alone: {counted(repeats, 'target')}.")


def _new_rows(rows: list[Row]) -> list[Row]:
    """Leave out the URLs that are targets already, or that an earlier row has."""
    keys, new = set(Target.objects.values_list("key", flat=True)), []
    for row in rows:
        if (key := key_in(row)) not in keys:
            new.append(row)
        if key is not None:
            keys.add(key)
    return new
