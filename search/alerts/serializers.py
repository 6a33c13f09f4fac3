"""API serializers for saved searches and their digests."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import CharField, IntegerField

from search.web.api.schema import RecordSerializer
from search.web.api.serializers import OptionalText, SecondsField


class NewSavedSearchSerializer(serializers.Serializer[Any]):
    name = CharField()
    q = CharField(allow_blank=True)
    email = serializers.EmailField(required=False, allow_blank=True)
    webhook_url = CharField(required=False, allow_blank=True)


class SavedSearchSerializer(serializers.Serializer[Any]):
    id = IntegerField()
    name = CharField()
    parameters = OptionalText()
    email = OptionalText()
    webhook_url = OptionalText()
    webhook_secret = OptionalText()
    problem = OptionalText(source="problems")
    checked = SecondsField()


class DigestSerializer(serializers.Serializer[Any]):
    id = IntegerField()
    created = SecondsField()
    count = IntegerField(source="total")


class DigestPageSerializer(DigestSerializer):
    next = OptionalText()
    results = RecordSerializer(many=True)
