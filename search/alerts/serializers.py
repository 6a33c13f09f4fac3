"""API serializers for saved searches and their digests."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import CharField, ChoiceField, IntegerField

from search.models import SavedSearch
from search.models.alerts import ChatService
from search.web.api.schema import RecordSerializer
from search.web.api.serializers import OptionalText, SecondsField


class AddressesSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField(required=False, allow_blank=True)
    webhook_url = CharField(required=False, allow_blank=True)
    chat_service = ChoiceField(ChatService.choices, required=False, allow_blank=True)
    chat_url = CharField(required=False, allow_blank=True)
    hour = IntegerField(required=False, min_value=0, max_value=23, help_text="In UTC.")


class SavedSearchChangeSerializer(AddressesSerializer):
    name = CharField()
    schedule = ChoiceField(SavedSearch.Schedule.choices, required=False)


class NewSavedSearchSerializer(SavedSearchChangeSerializer):
    q = CharField(allow_blank=True)


class SavedSearchSerializer(serializers.Serializer[Any]):
    id = IntegerField()
    name = CharField()
    parameters = OptionalText()
    email = OptionalText()
    webhook_url = OptionalText()
    webhook_secret = OptionalText()
    chat_service = OptionalText()
    chat_url = OptionalText()
    schedule = CharField()
    hour = IntegerField()
    problem = OptionalText(source="problems")
    checked = SecondsField()


class TestResultSerializer(serializers.Serializer[Any]):
    channel = CharField()
    delivered = serializers.BooleanField()
    status = IntegerField(allow_null=True, help_text="HTTP's or SMTP's. Null if none came.")
    body = CharField(allow_blank=True, help_text="The start of the receiver's answer.")
    problem = CharField(allow_blank=True)


class DigestSerializer(serializers.Serializer[Any]):
    id = IntegerField()
    created = SecondsField()
    count = IntegerField(source="total")
    held_until = SecondsField(allow_null=True, help_text="A daily one collects matches until then.")


class DigestPageSerializer(DigestSerializer):
    next = OptionalText()
    results = RecordSerializer(many=True)
