"""API serializers for findings, reports and checks."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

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

    def to_representation(self, instance: Any) -> dict[str, Any]:
        record, check = instance
        return {"id": record.id, **record.as_dict(), "check": check and CheckSerializer(check).data}


class ReportSectionSerializer(TallySerializer):
    count = IntegerField(source="total")
    count_is_exact = BooleanField(source="total_is_exact")
    evidence = EvidenceSerializer(many=True)


class ReportSerializer(serializers.Serializer[Any]):
    host = CharField(source="host.text")
    server = OptionalText()
    advice = AdviceSerializer(many=True)
    findings = ReportSectionSerializer(source="sections", many=True)


class CheckedReportSerializer(ReportSerializer):
    job = OptionalText(help_text="The URL of the job that checks the remaining files, if any.")
