"""The form that saves a search."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from search.alerts.evaluation import save_search
from search.models import SavedSearch
from search.query.errors import QueryError
from search.query.params import filter_params
from search.values import InvalidValue
from search.values.text import storable
from search.values.urls import parse_given_url
from search.web.forms import LabelField


class SavedSearchForm(forms.Form):
    parameters = forms.CharField(required=False, widget=forms.HiddenInput)
    name = LabelField(max_length=100)
    email = forms.EmailField(required=False, max_length=254, label="Email address")
    webhook_url = forms.CharField(required=False, label="Webhook URL")

    def clean_webhook_url(self) -> str:
        text = self.cleaned_data["webhook_url"]
        if re.match(r"[^/]*//[^/]*@", text):
            raise forms.ValidationError("Leave out the password. Each request is signed instead.")
        try:
            return parse_given_url(text).spelling if text else ""
        except InvalidValue as error:
            raise forms.ValidationError(str(error)) from None

    def save(self, user: Any) -> SavedSearch | None:
        """None, with an error on the form, if the search cannot be run."""
        given = self.cleaned_data
        saved = SavedSearch(
            user=user,
            name=given["name"],
            parameters=filter_params(QueryDict(storable(given["parameters"]))).urlencode(),
            email=given["email"],
            webhook_url=given["webhook_url"],
        )
        try:
            save_search(saved)
        except QueryError as error:
            self.add_error(None, str(error))
            return None
        return saved
