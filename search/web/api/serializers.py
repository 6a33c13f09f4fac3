"""Fields and serializers that several features share."""

from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField

from search.values.times import format_iso

OptionalText = partial(CharField, allow_null=True, allow_blank=True)


class SecondsField(serializers.DateTimeField):
    def to_representation(self, value: Any) -> str:
        """Write a time that is stored as seconds since 1970 in ISO 8601."""
        return format_iso(value)


class ExposureSerializer(serializers.Serializer[Any]):
    name = CharField()
    severity = CharField(source="severity_word")


class TallySerializer(serializers.Serializer[Any]):
    name = CharField(source="rule.name")
    severity = CharField(source="rule.severity_word")
    title = CharField(source="rule.title")
    query = CharField(source="rule.query")
    reason = CharField(source="rule.reason")
    fix = CharField(source="rule.fix")
    count = IntegerField(source="files")
    count_is_exact = BooleanField(source="is_exact")
