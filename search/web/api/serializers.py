"""Fields and serializers that several features share."""

from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField

OptionalText = partial(CharField, allow_null=True, allow_blank=True)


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
