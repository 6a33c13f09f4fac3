"""API serializers for findings, reports and checks."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import CharField, IntegerField, ListField

from search.models import Check
from search.web.api.schema import RecordSerializer, SearchResultsSerializer
from search.web.api.serializers import (
    ExposureSerializer,
    OptionalText,
    SecondsField,
    TallySerializer,
)


class TalliesSerializer(serializers.Serializer[Any]):
    results = TallySerializer(many=True)


class MarkedRecordSerializer(RecordSerializer):
    id = IntegerField()
    exposures = ExposureSerializer(many=True)
    lists = ListField(child=CharField())
    tags = ListField(child=CharField())


class FindingsSerializer(SearchResultsSerializer):
    results = MarkedRecordSerializer(many=True)


class FindingSerializer(serializers.Serializer[Any]):
    rule = CharField()
    observation = IntegerField(help_text="A finding's id.")


class CheckSerializer(serializers.Serializer[Any]):
    result = serializers.ChoiceField(Check.Result.values)
    detail = CharField()
    checked = SecondsField()


class AdviceSerializer(serializers.Serializer[Any]):
    server = CharField()
    steps = CharField()
    setting = OptionalText()


class EvidenceSerializer(RecordSerializer):
    id = IntegerField()
    check = CheckSerializer(allow_null=True)


class ReportSectionSerializer(TallySerializer):
    evidence = EvidenceSerializer(many=True)


class ReportSerializer(serializers.Serializer[Any]):
    host = CharField()
    server = OptionalText()
    advice = AdviceSerializer(many=True)
    findings = ReportSectionSerializer(many=True)
