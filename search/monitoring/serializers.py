"""API serializers for targets and scans."""

from typing import Any

from rest_framework import serializers

from search.models import Scan, Target
from search.monitoring.coverage import State
from search.monitoring.scan_changes import KINDS
from search.web.api import schema
from search.web.api.serializers import SecondsField


class ScanSerializer(serializers.ModelSerializer[Scan]):
    started = SecondsField()
    updated = SecondsField(help_text="Its last sign of life, or its end.")
    counts = serializers.DictField(child=serializers.IntegerField())
    problems = serializers.ListField(child=serializers.CharField(), help_text="The first 500.")
    differences_url = serializers.HyperlinkedIdentityField(
        "api-scan-differences", lookup_url_kwarg="scan_id"
    )

    class Meta:
        model = Scan
        fields = [
            *("id", "url", "target", "started", "updated", "outcome", "could_not_look"),
            *("summary", "counts", "problem_count", "problems", "differences_url"),
        ]


class TargetSerializer(serializers.ModelSerializer[Target]):
    state = serializers.ChoiceField([state.value for state in State])
    is_expired = serializers.BooleanField()
    last_scan = ScanSerializer(allow_null=True)
    next_scan = serializers.DateTimeField(allow_null=True, format="%Y-%m-%dT%H:%M:%SZ")

    class Meta:
        model = Target
        fields = [
            *("id", "url", "owner", "authorised_by", "authorised_until", "is_expired"),
            *("state", "exposed_files", "last_scan", "next_scan"),
        ]


class DifferenceSerializer(schema.RecordSerializer):
    """A record, and how the scan found it changed."""

    def get_fields(self) -> dict[str, Any]:
        return {"kind": serializers.ChoiceField(list(KINDS)), **super().get_fields()}


class DifferencesSerializer(serializers.Serializer[Any]):
    next = serializers.CharField(allow_null=True)
    results = DifferenceSerializer(many=True)
