"""API serializers for reports, checks and the monthly summary."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from search.findings.serializers import TrackedFindingSerializer
from search.findings.services import Item
from search.models.findings import CheckResult
from search.models.rules import Severity
from search.monitoring import coverage
from search.web.api.schema import RecordSerializer
from search.web.api.serializers import OptionalText, SecondsField, TallySerializer


class CheckSerializer(serializers.Serializer[Any]):
    result = serializers.ChoiceField(CheckResult.values)
    detail = CharField()
    checked = SecondsField()


class AdviceSerializer(serializers.Serializer[Any]):
    server = CharField()
    steps = CharField()
    setting = OptionalText()


class EvidenceSerializer(RecordSerializer):
    id = IntegerField()
    check = CheckSerializer(allow_null=True)
    finding = TrackedFindingSerializer()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        finding, record, check = instance
        return {
            "id": record.id,
            **record.as_dict(),
            "check": check and CheckSerializer(check).data,
            "finding": Item(finding, record).as_dict(),
        }


class ReportSectionSerializer(TallySerializer):
    count = IntegerField(source="open", help_text="How many of its findings are open.")
    count_is_exact = BooleanField(default=True)
    removed = IntegerField()
    fixed = IntegerField()
    evidence = EvidenceSerializer(many=True, help_text="The latest 100 in each of those states.")


class ServerSerializer(serializers.Serializer[Any]):
    url = CharField()
    server = OptionalText(source="header", help_text="Its Server header, if a scan has seen one.")
    seen = SecondsField(allow_null=True)
    advice = AdviceSerializer(many=True, help_text="For every kind, if its own is not known.")


class ReportCountsSerializer(serializers.Serializer[Any]):
    open = IntegerField()
    removed = IntegerField()
    fixed = IntegerField()
    accepted = IntegerField()
    dismissed = IntegerField()
    overdue = IntegerField()


class ReportedTargetSerializer(serializers.Serializer[Any]):
    id = IntegerField()
    url = CharField()
    owner = CharField()
    state = serializers.ChoiceField([state.value for state in coverage.State])


class BaseReportSerializer(serializers.Serializer[Any]):
    counts = ReportCountsSerializer()
    findings = ReportSectionSerializer(source="sections", many=True)
    accepted = TrackedFindingSerializer(many=True, help_text="The latest 100.")
    servers = ServerSerializer(many=True)
    targets = ReportedTargetSerializer(many=True)
    advisory_warnings = ListField(child=CharField(), help_text="Why components may lack findings.")
    unseen_targets = IntegerField(help_text="How many of them could not be looked at in full.")
    behind = BooleanField(source="is_behind", help_text="Some changes have yet to reach it.")


class TargetReportSerializer(BaseReportSerializer):
    target = ReportedTargetSerializer(source="subject")


class OwnerReportSerializer(BaseReportSerializer):
    owner = CharField(source="subject.name")


class ReportSerializer(BaseReportSerializer):
    host = CharField(source="subject.text")
    server = OptionalText(source="last_header", help_text="Of the server that was scanned last.")
    advice = AdviceSerializer(many=True, help_text="For all of its servers.")


class CheckedReportSerializer(ReportSerializer):
    job = OptionalText(help_text="The URL of the job that checks the remaining files, if any.")


class TrendFiguresSerializer(serializers.Serializer[Any]):
    open = IntegerField(help_text="At the month's end.")
    removed = IntegerField(help_text="At the month's end.")
    opened = IntegerField(help_text="For the first time.")
    reopened = IntegerField()
    fixed = IntegerField()


class TrendPointSerializer(TrendFiguresSerializer):
    month = CharField()


class FiguresSerializer(TrendFiguresSerializer):
    overdue = IntegerField(help_text="Open or removed, and past due, at the month's end.")
    accepted = IntegerField()
    dismissed = IntegerField()
    closed_with_rule = IntegerField(help_text="Their rule was edited, disabled or deleted.")
    median_seconds_to_fix = IntegerField(allow_null=True)


class SeverityFiguresSerializer(FiguresSerializer):
    severity = serializers.ChoiceField(Severity.labels)


class OwnerFiguresSerializer(FiguresSerializer):
    owner = OptionalText()


class MonthlySummarySerializer(serializers.Serializer[Any]):
    month = CharField()
    owner = OptionalText()
    complete = BooleanField(help_text="Whether the month has ended.")
    as_of = serializers.DateTimeField(help_text="The month's end, or now.")
    total = FiguresSerializer()
    by_severity = SeverityFiguresSerializer(many=True)
    by_owner = OwnerFiguresSerializer(many=True)
    trend = TrendPointSerializer(many=True, help_text="Up to 12 months, from the first finding.")
    warnings = ListField(child=CharField(), help_text="Why the figures may be too low.")
