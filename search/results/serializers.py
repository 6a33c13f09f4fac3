"""API serializers for searches, facets and groups."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField

from search.results.why import evidence_as_dict
from search.web.api.schema import RecordSerializer, SearchResultsSerializer
from search.web.api.serializers import OptionalText, SecondsField


class FacetValueSerializer(serializers.Serializer[Any]):
    value = CharField(source="label")
    term = CharField(help_text="For the with and without parameters.")
    count = IntegerField(source="files")


class FacetSerializer(serializers.Serializer[Any]):
    name = CharField()
    distinct = IntegerField()
    values = FacetValueSerializer(many=True)


class BarSerializer(serializers.Serializer[Any]):
    first = SecondsField()
    last = SecondsField()
    count = IntegerField(source="files")


class FacetsSerializer(serializers.Serializer[Any]):
    is_sample = BooleanField(help_text="If so, the counts are estimates.")
    examined = IntegerField()
    facets = FacetSerializer(many=True)
    time_field = CharField()
    timeline = BarSerializer(many=True)


class EvidenceItemSerializer(serializers.Serializer[Any]):
    kind = CharField(help_text="A kind of secret, or a content label.")
    title = CharField()
    line = IntegerField(allow_null=True)
    member = OptionalText(help_text="Its path inside an archive.")
    fingerprint = OptionalText(help_text="The same for every copy of a secret. A label has none.")


class MarkSerializer(serializers.Serializer[Any]):
    who = CharField()
    time = SecondsField()


class EvidenceRowSerializer(EvidenceItemSerializer):
    files = IntegerField(help_text="How many observations hold this secret, past ones included.")
    changed = MarkSerializer(allow_null=True, help_text="Its mark, if it is marked as changed.")
    earlier = BooleanField(help_text="Only an earlier content of the finding held it.")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return evidence_as_dict(instance.evidence) | {
            "files": instance.files,
            "changed": instance.mark and MarkSerializer(instance.mark).data,
            "earlier": instance.is_earlier,
        }


class GroupSerializer(RecordSerializer):
    matches = IntegerField()


class GroupsSerializer(SearchResultsSerializer):
    results = GroupSerializer(many=True)
