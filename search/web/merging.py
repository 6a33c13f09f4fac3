"""Let two people edit one row: each saves only what they changed, and a clash is shown."""

from typing import Any

from django import forms

from search.values.text import quoted


class MergingForm(forms.ModelForm[Any]):
    """Each field carries the value that it was shown with, in Django's hidden initial input."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, field in self.fields.items() if self.instance.pk else ():
            key = self.add_initial_prefix(name)
            is_missing = self.is_bound and field.hidden_widget().value_omitted_from_data(
                self.data, self.files, key
            )
            field.show_hidden_initial = not (field.disabled or is_missing)

    def full_clean(self) -> None:
        kept, clashing = [], []
        for bound in self if self.is_bound else ():
            if bound.field.show_hidden_initial:
                key, field = bound.html_initial_name, bound.field
                shown = field.hidden_widget().value_from_datadict(self.data, self.files, key)
                if bound.name not in self.changed_data or not _differs(bound, bound.data):
                    kept.append(bound)
                elif _differs(bound, shown):
                    clashing.append(bound)
        # Django takes the value of a disabled field from the row as it is now.
        for bound in kept:
            bound.field.disabled = True
        vars(self).pop("changed_data", None)
        super().full_clean()
        self.changed_data = list(self.changed_data)
        for bound in kept:
            bound.field.disabled = False
        for bound in clashing:
            bound.field.show_hidden_initial = False
            self.add_error(
                bound.name,
                f"Someone has changed this to {quoted(in_words(bound.field, bound.initial) or '')} "
                "since you opened the page. Nothing was saved. Save again to replace their value.",
            )


def _differs(bound: forms.BoundField, posted: Any) -> bool:
    """Whether a posted value differs from the row's. A browser changes the ends of lines."""
    stored = bound.initial
    if isinstance(stored, str) and isinstance(posted, str):
        return stored.strip().splitlines() != posted.strip().splitlines()
    return bound.field.has_changed(stored, posted)


def in_words(field: forms.Field, value: Any) -> Any:
    """Return a field's value as its form shows it: a choice by its label, and not its number."""
    if isinstance(field, forms.ModelMultipleChoiceField):
        return ", ".join(map(str, value or ()))
    if isinstance(field, forms.ChoiceField) and not isinstance(field, forms.ModelChoiceField):
        labels: dict[Any, Any] = dict(field.choices)  # type: ignore[arg-type]
        return labels.get(value, value)
    return value


def merging(form: Any) -> Any:
    """Return a form class that is also a `MergingForm`."""
    return type(form.__name__, (MergingForm, form), {})
