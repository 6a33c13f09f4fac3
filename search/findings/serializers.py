"""API serializers for findings, decisions and patterns."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from search.findings.decisions import Action
from search.findings.services import FINDING_KEYS
from search.models import DecisionPattern, FindingEvent
from search.models.findings import State
from search.models.rules import Severity
from search.results.serializers import EvidenceItemSerializer, EvidenceRowSerializer, MarkSerializer
from search.web.api.schema import RecordSerializer, SearchResultsSerializer
from search.web.api.serializers import (
    ExposureSerializer,
    OptionalText,
    SecondsField,
    TallySerializer,
)


class TalliesSerializer(serializers.Serializer[Any]):
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="What the rules about vulnerabilities cannot tell."
    )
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
    observation = IntegerField(help_text="The id of a result of /api/v1/findings.")
    reason = CharField(required=False, allow_blank=True)
    until = serializers.DateField(required=False, help_text="The last day of an acceptance.")


class FoldedAdvisorySerializer(serializers.Serializer[Any]):
    id = CharField()
    aliases = ListField(child=CharField())
    severity = CharField(help_text="low, medium, high, critical or unrated.")
    fixed_in = OptionalText()


class AffectedComponentSerializer(serializers.Serializer[Any]):
    ecosystem = CharField()
    name = CharField()
    version = CharField()
    purl = CharField()
    member = OptionalText()
    evidence = CharField(help_text="installed or declared.")
    fixed_in = OptionalText()
    advisories = FoldedAdvisorySerializer(many=True)


class TrackedFindingSerializer(serializers.Serializer[Any]):
    id = IntegerField()
    rule = CharField()
    severity = serializers.ChoiceField(Severity.labels)
    state = serializers.ChoiceField(State.values)
    url = CharField()
    owner = OptionalText()
    opened = serializers.DateTimeField()
    due = serializers.DateTimeField()
    closed = serializers.DateTimeField(allow_null=True)
    reopened = IntegerField()
    reason = OptionalText()
    overdue = BooleanField()
    accepted_until = serializers.DateField(allow_null=True)
    credential_changed = serializers.DateTimeField(allow_null=True)
    title = CharField()
    sha256 = OptionalText()
    observation = IntegerField()
    why = OptionalText()
    evidence = EvidenceItemSerializer(many=True)
    evidence_count = IntegerField()
    inspected = OptionalText()
    inspection_gap = OptionalText()
    component = AffectedComponentSerializer(allow_null=True)

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, meaning in FINDING_KEYS.items():
            fields[name].help_text = meaning
        return fields

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return dict(instance.as_dict())


class EventSerializer(serializers.Serializer[Any]):
    time = SecondsField()
    kind = serializers.ChoiceField(FindingEvent.Kind.values)
    state = serializers.ChoiceField(State.values, source="after")
    who = OptionalText(help_text="Empty if the index itself showed it.")
    note = OptionalText()
    url = OptionalText(help_text="The finding's at the time.")


class FindingHistorySerializer(TrackedFindingSerializer):
    exposed = EvidenceRowSerializer(
        many=True, help_text="All of its evidence, and the secrets of its earlier contents."
    )
    events = EventSerializer(many=True)


class SecretMarkSerializer(serializers.Serializer[Any]):
    fingerprint = CharField()
    changed = MarkSerializer(source="mark", allow_null=True)
    findings = ListField(child=IntegerField(), help_text="Those whose state this changed.")


class DecisionSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField([*(action.value for action in Action), "check"])
    ids = ListField(child=IntegerField(), required=False, help_text="The findings to act on.")
    filter = serializers.DictField(
        required=False, help_text="Instead of ids: the list's parameters. All that pass are taken."
    )
    reason = CharField(required=False, help_text="Needed to accept, dismiss or comment.")
    until = serializers.DateField(required=False, help_text="Needed to accept: the last day.")
    owner = CharField(required=False, help_text="To assign. Leave it out for the target's owner.")


class OutcomesSerializer(serializers.Serializer[Any]):
    done = IntegerField()
    unchanged = IntegerField(help_text="They were already so.")
    stale = IntegerField(help_text="Their files have changed, so they were left alone.")
    not_applicable = IntegerField(help_text="The action does not apply to their state or rule.")


class StartedJobSerializer(serializers.Serializer[Any]):
    job = CharField(help_text="The job's URL.")


class PatternSerializer(serializers.ModelSerializer[DecisionPattern]):
    rule = serializers.SlugRelatedField[Any]("name", read_only=True, allow_null=True)
    until = serializers.DateField(source="accepted_until", allow_null=True)
    created = SecondsField()

    class Meta:
        model = DecisionPattern
        fields = ["id", "query", "rule", "state", "reason", "until", "who", "created"]


class NewPatternSerializer(serializers.Serializer[Any]):
    query = CharField()
    rule = CharField(required=False, help_text="Leave it out for every rule.")
    state = serializers.ChoiceField([State.ACCEPTED.value, State.DISMISSED.value])
    reason = CharField()
    until = serializers.DateField(required=False, help_text="Needed to accept: the last day.")
