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


class RuleSerializer(ExposureSerializer):
    title = CharField()
    query = CharField()
    reason = CharField()
    fix = CharField()


class TallySerializer(RuleSerializer):
    count = IntegerField()
    count_is_exact = BooleanField()
