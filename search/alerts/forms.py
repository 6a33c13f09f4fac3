"""The forms for a recipient's addresses, and for a saved search."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.http import QueryDict

from search.alerts.delivery import follow_addresses
from search.alerts.evaluation import save_search
from search.http.guard import check_host
from search.models import SavedSearch
from search.models.alerts import Channel
from search.query.errors import QueryError
from search.query.params import filter_params
from search.store.outbox import write_transaction
from search.values import InvalidValue
from search.values.text import storable
from search.values.times import now
from search.values.urls import parse_given_url
from search.web.forms import LabelField

ADDRESS_FIELDS = ["email", "webhook_url", "chat_service", "chat_url"]
_WIDE_INPUT = forms.TextInput({"size": 60, "spellcheck": "false"})
_CHANNEL_OF = dict(
    zip(ADDRESS_FIELDS, [Channel.EMAIL, Channel.WEBHOOK, Channel.CHAT, Channel.CHAT], strict=True)
)


def without_path(url: str) -> str:
    """Return a webhook's URL as it may be shown or logged. Its path is often its password."""
    return re.sub(r"(//[^/?]*)[/?].+", r"\1/…", url)


class RecipientForm(forms.ModelForm[Any]):
    """Where to write. A field of the schedule that is left blank keeps its value."""

    email = forms.EmailField(required=False, max_length=254, label="Email address")
    webhook_url = forms.CharField(
        required=False, label="Webhook URL", help_text="It is sent signed JSON.", widget=_WIDE_INPUT
    )
    chat_url = forms.CharField(
        required=False,
        label="Chat URL",
        widget=_WIDE_INPUT,
        help_text="An incoming webhook of Slack or Mattermost, or a Teams workflow's.",
    )
    hour = forms.IntegerField(required=False, min_value=0, max_value=23, label="Hour (UTC)")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._schedule_fields = self.fields.keys() & {"schedule", "weekday", "hour"}
        for name in self._schedule_fields:
            self.fields[name].required = False
        # The admin gives a form for a new row no instance, and so no initial values.
        self.initial = forms.model_to_dict(self.instance, list(self.fields)) | dict(self.initial)

    def clean_webhook_url(self) -> str:
        return self._clean_url("webhook_url", "Each request is signed instead.")

    def clean_chat_url(self) -> str:
        return self._clean_url("chat_url", "Give the URL just as the service shows it.")

    def _clean_url(self, name: str, advice: str) -> str:
        text: str = self.cleaned_data[name]
        if not text or text == self.initial.get(name):
            return text
        if re.match(r"[^/]*//[^/]*@", text):
            raise forms.ValidationError(f"Leave out the password. {advice}")
        try:
            url = parse_given_url(text)
            check_host(url.host, settings.ALLOW_NETWORKS)
        except InvalidValue as error:
            raise forms.ValidationError(str(error)) from None
        return url.spelling

    def clean(self) -> dict[str, Any]:
        super().clean()
        given = self.cleaned_data
        for name in self._schedule_fields:
            if given.get(name) in ("", None) and name not in self.errors:
                given[name] = getattr(self.instance, name)
        if given.get("chat_url") and given.get("chat_service") == "":
            self.add_error("chat_service", "Say which service the chat URL belongs to.")
        return given

    def changes(self) -> dict[str, tuple[Any, Any]]:
        """Return the values before and after, for each field that the form changes."""
        values = {name: (self.initial.get(name), self.cleaned_data[name]) for name in self.fields}
        return {name: (old, new) for name, (old, new) in values.items() if old != new}

    def store_changes(self) -> None:
        """Store only what was edited, since a worker writes other fields. Hold the write lock."""
        changes = self.changes()
        self.instance.save(update_fields=list(changes))
        follow_addresses(self.instance, {_CHANNEL_OF[n] for n in changes if n in _CHANNEL_OF})


class SavedSearchForm(RecipientForm):
    name = LabelField(max_length=100)

    class Meta:
        model = SavedSearch
        fields = ["name", *ADDRESS_FIELDS, "schedule", "hour"]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["hour"].help_text = "For a daily alert."

    def update(self) -> SavedSearch:
        saved: SavedSearch = self.instance
        with write_transaction():
            self.store_changes()
            if self.changes().keys() & {"schedule", "hour"}:
                is_daily = saved.schedule == SavedSearch.Schedule.DAILY
                held = saved.digests.exclude(held_until=None)
                held.update(held_until=saved.next_daily_time() if is_daily else now())
        return saved


class NewSavedSearchForm(SavedSearchForm):
    parameters = forms.CharField(required=False, widget=forms.HiddenInput)

    def create(self, user: Any, *, once: bool = False) -> SavedSearch | None:
        """Save the search. Return None, with an error on the form, if it cannot be run.

        With `once`, a form that is sent again gives the search that it saved the first time.
        """
        saved: SavedSearch = self.instance
        given = QueryDict(storable(self.cleaned_data["parameters"]))
        saved.user, saved.parameters = user, filter_params(given).urlencode()
        try:
            return save_search(saved, unless_same_in=["user", *self.fields] if once else [])
        except QueryError as error:
            self.add_error(None, str(error))
            return None
