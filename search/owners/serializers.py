"""API serializers for owners, and for the estate's digest."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import CharField, ChoiceField, IntegerField, ListField

from search.alerts.serializers import AddressesSerializer
from search.models.owners import WEEKDAYS, DigestRecipient
from search.web.api.serializers import SecondsField


class DigestSettingsSerializer(AddressesSerializer):
    schedule = ChoiceField(DigestRecipient.Schedule.choices, required=False)
    weekday = ChoiceField(WEEKDAYS, required=False, help_text="For a weekly digest.")


class OwnerSettingsSerializer(DigestSettingsSerializer):
    name = CharField(max_length=200)


class EstateSerializer(serializers.Serializer[Any]):
    email = CharField(allow_blank=True)
    webhook_url = CharField(allow_blank=True)
    webhook_secret = CharField()
    chat_service = CharField(allow_blank=True)
    chat_url = CharField(allow_blank=True)
    schedule = CharField()
    weekday = CharField()
    hour = IntegerField()
    next_digest = SecondsField(allow_null=True)
    problems = ListField(child=CharField(), source="stop_notices", help_text="Stopped channels.")


class OwnerSerializer(EstateSerializer):
    id = IntegerField()
    name = CharField()


class SavedOwnerSerializer(OwnerSerializer):
    result = ChoiceField(["added", "updated", "unchanged"])
    warnings = ListField(child=CharField())
    problems = ListField(child=CharField())
