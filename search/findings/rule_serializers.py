"""API serializers for exposure rules and deadlines."""

from typing import Any

from rest_framework import serializers

from search.findings.rule_edits import RULE_FIELDS
from search.models import Rule
from search.models.rules import Severity
from search.web.edits import Result


class RuleSettingsSerializer(serializers.ModelSerializer[Rule]):
    """A new rule needs a title, a severity, a reason and a fix. What is left out stays as it is."""

    severity = serializers.ChoiceField(Severity.labels, required=False)

    class Meta:
        model = Rule
        fields = RULE_FIELDS
        extra_kwargs = {name: {"required": False} for name in ("title", "reason", "fix")}


class RuleSerializer(serializers.ModelSerializer[Rule]):
    severity = serializers.ChoiceField(Severity.labels, source="severity_word")
    former_names = serializers.ListField(
        child=serializers.CharField(), help_text="Searches may still use these."
    )

    class Meta:
        model = Rule
        fields = [*RULE_FIELDS, "former_names"]


class WarningsSerializer(serializers.Serializer[Any]):
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="Such as what this means for saved searches."
    )


class SavedRuleSerializer(RuleSerializer, WarningsSerializer):
    result = serializers.ChoiceField([result.value for result in Result])

    class Meta:
        model = Rule
        fields = [*RuleSerializer.Meta.fields, "result", "warnings"]


class DeadlinesSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return {
            str(severity.label): serializers.IntegerField(min_value=0, help_text="Days to fix.")
            for severity in reversed(Severity)
        }
