"""What analysts type. The pages and the API clean it with the same forms."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from search.alerts.noticing import save_search
from search.analysis.hash_text import Input, read_hash_file, read_hash_text
from search.models import Acceptance, Note, Observation, Rule, SavedSearch, Token
from search.query.asking import narrowing
from search.query.errors import QueryError
from search.store.audit import record
from search.values import InvalidValue
from search.values.hashes import kind_of_hash
from search.values.hosts import canonical_host
from search.values.text import clean_label, fold, storable
from search.values.urls import parse_given_url


def first_problem(form: forms.BaseForm) -> str:
    name, problems = next(iter(form.errors.items()))
    return str(problems[0]) if name not in form.fields else f"{name}: {problems[0]}"


class LabelField(forms.CharField):
    """Measured once it is clean, since the normal form of text can be longer."""

    def to_python(self, value: Any) -> str:
        return clean_label(super().to_python(value) or "")


class HashesForm(forms.Form):
    hashes = forms.CharField(
        required=False, strip=False, widget=forms.Textarea({"rows": 6, "spellcheck": "false"})
    )
    file = forms.FileField(required=False, label="Or a file")
    inputs: list[Input]
    skipped = ""

    def clean(self) -> None:
        text, file = self.cleaned_data.get("hashes", ""), self.cleaned_data.get("file")
        if text.strip() and file:
            raise forms.ValidationError("Paste hashes or choose a file, but not both.")
        try:
            found = read_hash_file(file.name, file.file) if file else read_hash_text(text)
        except InvalidValue as error:
            raise forms.ValidationError(f"The list cannot be read: {error}.") from None
        self.inputs, self.skipped = found
        if not (self.inputs or self.errors):
            raise forms.ValidationError(
                "There is nothing to look up. Paste hashes or choose a file."
            )


class ListNameForm(forms.Form):
    name = forms.SlugField(max_length=50, label="List name")
    is_malicious = forms.BooleanField(required=False, label="Malicious")


class KeepListForm(HashesForm, ListNameForm):
    pass


class NoteForm(forms.Form):
    subject = forms.CharField(widget=forms.HiddenInput)
    tag = forms.CharField(required=False, max_length=50)
    text = forms.CharField(required=False, max_length=5000, label="Note")

    def clean_subject(self) -> dict[str, Any]:
        text = self.cleaned_data["subject"]
        if kind_of_hash(text):
            return {"digest": bytes.fromhex(text)}
        try:
            return {"host_name": canonical_host(text)}
        except InvalidValue:
            raise forms.ValidationError("Give a host name or a whole hash.") from None

    def clean_tag(self) -> str:
        tag = fold(self.cleaned_data["tag"])
        if not re.fullmatch(r"[\w.-]{0,50}", tag):
            raise forms.ValidationError("A tag is one word of letters, digits, dots and dashes.")
        return tag

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["tag"] or self.cleaned_data["text"]):
            raise forms.ValidationError("Give a tag, a note or both.")

    def save(self, author: Any) -> Note:
        given = self.cleaned_data
        text = storable(given["text"])
        note = Note.objects.create(**given["subject"], tag=given["tag"], text=text, author=author)
        changes = {"tag": (None, note.tag), "text": (None, text)}
        record(author, "added", f"note on {note.subject}", changes)
        return note


class FindingForm(forms.Form):
    rule = forms.ModelChoiceField(Rule.objects.all(), to_field_name="name")
    observation = forms.ModelChoiceField(Observation.objects.all())

    def accept(self, author: Any) -> None:
        if Acceptance.objects.get_or_create(**self.cleaned_data, defaults={"author": author})[1]:
            record(author, "accepted", self._subject())

    def raise_again(self, who: Any) -> None:
        if Acceptance.objects.filter(**self.cleaned_data).delete()[0]:
            record(who, "raised again", self._subject())

    def _subject(self) -> str:
        return "finding {rule.name} at {observation}".format(**self.cleaned_data)


class TokenForm(forms.Form):
    name = LabelField(max_length=100)
    scope = forms.ChoiceField(choices=Token.Scope.choices, label="It may")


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
            parameters=narrowing(QueryDict(storable(given["parameters"]))).urlencode(),
            email=given["email"],
            webhook_url=given["webhook_url"],
        )
        try:
            save_search(saved)
        except QueryError as error:
            self.add_error(None, str(error))
            return None
        return saved
