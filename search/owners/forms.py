"""The forms for an owner, and for the estate's digest."""

from django import forms

from search.alerts.forms import ADDRESS_FIELDS, RecipientForm
from search.models import Estate, Owner
from search.monitoring.ownership import NO_OWNER
from search.values.text import fold
from search.web.forms import LabelField

SCHEDULE_FIELDS = ["schedule", "weekday", "hour"]


class EstateForm(RecipientForm):
    class Meta:
        model = Estate
        fields = [*ADDRESS_FIELDS, *SCHEDULE_FIELDS]


class OwnerForm(RecipientForm):
    name = LabelField(max_length=200, help_text="A new name is given to its targets too.")

    class Meta:
        model = Owner
        fields = ["name", *ADDRESS_FIELDS, *SCHEDULE_FIELDS]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name == NO_OWNER:
            raise forms.ValidationError("Filters use this for findings that have no owner.")
        if Owner.objects.filter(key=fold(name)).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another owner has this name.")
        return name
