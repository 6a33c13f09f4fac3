"""The forms that decide on findings. Pages and the API share them."""

from datetime import date
from typing import Any

from django import forms
from django.utils.timezone import localdate

from search.backends.suppression import exclude_suppressed
from search.findings.decisions import Action, Decision, Snapshot
from search.models import DecisionPattern, Observation, Owner, Rule
from search.models.findings import State
from search.monitoring.ownership import find_owner
from search.query.conditions import EVERYTHING
from search.query.errors import QueryError
from search.query.rules import read_rule
from search.web.forms import LabelField

_NEEDS_REASON = (Action.ACCEPT, Action.DISMISS, Action.COMMENT)


class _ReasonForm(forms.Form):
    reason = LabelField(max_length=2000, required=False)
    until = forms.DateField(
        required=False,
        label="Accept until",
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}),
        error_messages={"invalid": "Write the date like 2027-04-03."},
    )

    def clean_until(self) -> date | None:
        until: date | None = self.cleaned_data["until"]
        if until and until < localdate():
            raise forms.ValidationError("That day has passed.")
        return until

    def require(self, name: str, message: str) -> None:
        if name not in self.errors and not self.cleaned_data.get(name):
            self.add_error(name, message)

    def check_until(self, is_accepting: bool) -> None:
        if is_accepting:
            self.require("until", "Say until when the risk is accepted.")


class DecisionForm(_ReasonForm):
    action = forms.TypedChoiceField(choices=[(a.value, a.value) for a in Action], coerce=Action)
    owner = forms.CharField(required=False, label="Assign to")
    snapshot = forms.RegexField(r"^[0-9]{1,18}-[0-9]{1,18}\Z", required=False)

    def clean_owner(self) -> Owner | None:
        try:
            return find_owner(name) if (name := self.cleaned_data["owner"]) else None
        except QueryError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        action = self.cleaned_data.get("action")
        if action in _NEEDS_REASON:
            self.require("reason", "Write a comment." if action == Action.COMMENT else "Say why.")
        self.check_until(action == Action.ACCEPT)

    def decision(self) -> Decision:
        given = self.cleaned_data
        snapshot = Snapshot(*map(int, given["snapshot"].split("-"))) if given["snapshot"] else None
        until = given["until"] if given["action"] == Action.ACCEPT else None
        owner = given["owner"] if given["action"] == Action.ASSIGN else None
        return Decision(given["action"], given["reason"], until, owner, snapshot)


class FileForm(_ReasonForm):
    """Names one file and one rule."""

    rule = forms.ModelChoiceField(Rule.objects.all(), to_field_name="name")
    observation = forms.ModelChoiceField(Observation.objects.all(), widget=forms.HiddenInput)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        files: Any = self.fields["observation"]
        files.queryset = exclude_suppressed(files.queryset, "id")

    def clean_rule(self) -> Rule:
        rule: Rule = self.cleaned_data["rule"]
        if not rule.is_enabled:
            raise forms.ValidationError("That rule is disabled, so it has no findings.")
        return rule


class PatternForm(_ReasonForm):
    query = forms.CharField(label="Files that match")
    rule = forms.ModelChoiceField(
        Rule.objects.all(), to_field_name="name", required=False, empty_label="Any rule"
    )
    state = forms.ChoiceField(
        label="Are",
        choices=[(State.DISMISSED.value, "dismissed"), (State.ACCEPTED.value, "accepted")],
    )
    field_order = ["query", "rule", "state", "reason", "until"]

    def clean(self) -> None:
        self.require("reason", "Say why.")
        self.check_until(self.cleaned_data.get("state") == State.ACCEPTED)
        try:
            if (text := self.cleaned_data.get("query")) and read_rule(text) == EVERYTHING:
                self.add_error("query", "This matches every file. Disable the rule instead.")
        except QueryError as error:
            self.add_error("query", str(error))

    def pattern(self, who: object) -> DecisionPattern:
        given = dict(self.cleaned_data)
        until = given.pop("until") if given["state"] == State.ACCEPTED else None
        given.pop("until", None)
        return DecisionPattern(**given, accepted_until=until, who=str(who))
