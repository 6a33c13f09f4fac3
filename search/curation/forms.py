"""Forms for suppressing from a result card."""

from django import forms
from django.http import HttpRequest


class SuppressForm(forms.Form):
    reason = forms.CharField(max_length=500)

    def __init__(self, request: HttpRequest, choices: dict[str, str]) -> None:
        super().__init__(request.POST or None)
        self.fields["target"] = forms.ChoiceField(choices=choices)
