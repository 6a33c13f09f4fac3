"""The form that creates an API token."""

from django import forms

from search.models import Token
from search.web.forms import LabelField


class TokenForm(forms.Form):
    name = LabelField(max_length=100)
    scope = forms.ChoiceField(choices=Token.Scope.choices, label="It may")
