"""Form fields and helpers that several features share."""

from typing import Any

from django import forms

from search.values.text import clean_label


def first_error(form: forms.BaseForm) -> str:
    name, problems = next(iter(form.errors.items()))
    return str(problems[0]) if name not in form.fields else f"{name}: {problems[0]}"


class LabelField(forms.CharField):
    """A short text that is normalised before its length is checked, since that can lengthen it."""

    def to_python(self, value: Any) -> str:
        return clean_label(super().to_python(value) or "")


class LowerCaseNameForm(forms.ModelForm[Any]):
    def clean_name(self) -> str:
        return str(self.cleaned_data["name"]).lower()
