"""The form that accepts a finding, or raises it again."""

from typing import Any

from django import forms

from search.models import Acceptance, Observation, Rule
from search.store.audit import record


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
