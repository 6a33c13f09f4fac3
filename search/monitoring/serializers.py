"""API serializers for targets and scans."""

from typing import Any

from rest_framework import serializers

from search.models import Scan, Target
from search.monitoring.coverage import State
from search.monitoring.forms import TARGET_FIELDS
from search.monitoring.scan_changes import KINDS
from search.monitoring.target_output import public_value
from search.web.api import schema
from search.web.api.authentication import may_see_in_admin
from search.web.api.serializers import SecondsField
from search.web.edits import Result

MAX_TARGETS_AT_ONCE = 1000
_PUBLIC_KEYS = (
    *("id", "url", "owner", "authorised_by", "authorised_until", "is_expired"),
    *("state", "exposed_files", "last_scan", "next_scan"),
)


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


class _LinesField(serializers.ListField):
    child = serializers.CharField()

    def get_attribute(self, instance: Any) -> Any:
        return public_value(instance, str(self.field_name))


class TargetSettingsSerializer(serializers.ModelSerializer[Target]):
    """A new target needs an owner and an authorisation. What is left out stays as it is."""

    exclusions = _LinesField(required=False, help_text="Names such as *.iso, or paths.")
    also_paths = _LinesField(required=False, help_text="Exact paths that every scan asks for.")

    class Meta:
        model = Target
        fields = TARGET_FIELDS
        extra_kwargs = {name: {"required": False} for name in TARGET_FIELDS[1:]}


class TargetSerializer(TargetSettingsSerializer):
    """A target and its coverage. Only those who may see it in the admin get its other settings."""

    state = serializers.ChoiceField([state.value for state in State])
    is_expired = serializers.BooleanField()
    last_scan = ScanSerializer(allow_null=True)
    next_scan = serializers.DateTimeField(allow_null=True, format="%Y-%m-%dT%H:%M:%SZ")

    class Meta:
        model = Target
        fields = [*_PUBLIC_KEYS, *TARGET_FIELDS[4:]]

    def to_representation(self, instance: Target) -> dict[str, Any]:
        values = super().to_representation(instance)
        if may_see_in_admin(self.context["request"], "target"):
            return values
        return {key: values[key] for key in _PUBLIC_KEYS}


class SavedTargetSerializer(TargetSerializer):
    result = serializers.ChoiceField([result.value for result in Result])
    warnings = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Target
        fields = [*TargetSerializer.Meta.fields, "result", "warnings"]


class ManyTargetsSerializer(serializers.Serializer[Any]):
    targets = TargetSettingsSerializer(many=True, help_text=f"Up to {MAX_TARGETS_AT_ONCE:,}.")


class SavedTargetsSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    results = SavedTargetSerializer(many=True)


class DifferenceSerializer(schema.RecordSerializer):
    """A record, and how the scan found it changed."""

    def get_fields(self) -> dict[str, Any]:
        return {"kind": serializers.ChoiceField(list(KINDS)), **super().get_fields()}


class DifferencesSerializer(serializers.Serializer[Any]):
    next = serializers.CharField(allow_null=True)
    results = DifferenceSerializer(many=True)
