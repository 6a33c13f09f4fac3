"""API serializers for searches, facets and groups."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField

from search.web.api.schema import RecordSerializer, SearchResultsSerializer
from search.web.api.serializers import SecondsField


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


class GroupSerializer(RecordSerializer):
    matches = IntegerField()


class GroupsSerializer(SearchResultsSerializer):
    results = GroupSerializer(many=True)
