"""API serializers for contents, lookups and hash lists."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from search.notes.serializers import NoteSerializer
from search.results.serializers import EvidenceRowSerializer
from search.web.api.schema import RecordSerializer, ReleaseSerializer
from search.web.api.serializers import OptionalText, SecondsField


class TotalsSerializer(serializers.Serializer[Any]):
    size = IntegerField(allow_null=True)
    places = IntegerField()
    present = IntegerField()
    hosts = IntegerField()
    name_count = IntegerField()
    first_seen = SecondsField(allow_null=True)
    last_seen = SecondsField(allow_null=True)


class NameCountSerializer(serializers.Serializer[Any]):
    name = CharField()
    count = IntegerField()


class DigestsSerializer(serializers.Serializer[Any]):
    sha256 = OptionalText()
    sha1 = OptionalText()
    md5 = OptionalText()


class ContentSerializer(TotalsSerializer):
    sha256 = OptionalText()
    sha1 = OptionalText()
    md5 = OptionalText()
    names = NameCountSerializer(many=True)
    packages = ReleaseSerializer(many=True)
    lists = ListField(child=CharField())
    notes = NoteSerializer(many=True)
    other_contents = DigestsSerializer(many=True)
    evidence = EvidenceRowSerializer(many=True, help_text="What an inspection found in it.")
    count = IntegerField()
    count_is_exact = BooleanField()
    next = OptionalText()
    results = RecordSerializer(many=True)


class HashesSerializer(serializers.Serializer[Any]):
    hashes = ListField(child=CharField(allow_blank=True))


class PlaceSerializer(serializers.Serializer[Any]):
    url = CharField()
    status = CharField()
    first_seen = SecondsField(allow_null=True)
    last_seen = SecondsField(allow_null=True)


class AnswerSerializer(serializers.Serializer[Any]):
    input = CharField(allow_blank=True)
    result = serializers.ChoiceField(["hit", "miss", "invalid"])
    kind = OptionalText()
    count = IntegerField(help_text="Observations, past ones included.")
    present = IntegerField()
    first_seen = SecondsField(allow_null=True)
    last_seen = SecondsField(allow_null=True)
    places = PlaceSerializer(many=True)


class SkippedSerializer(serializers.Serializer[Any]):
    """How much of a text or a file was valid, but was not taken as a hash to look up."""

    comments = IntegerField()
    headings = IntegerField()
    other_algorithms = IntegerField(help_text="Hashes that are not SHA256, SHA1 or MD5.")
    in_names = IntegerField(help_text="Hashes inside the name of a file whose own hash is given.")


class AnswersSerializer(serializers.Serializer[Any]):
    results = AnswerSerializer(many=True)
    skipped = SkippedSerializer()


class NewListSerializer(HashesSerializer):
    name = serializers.SlugField()
    is_malicious = BooleanField(required=False)


class HashListSerializer(serializers.Serializer[Any]):
    name = CharField()
    is_malicious = BooleanField()
    size = IntegerField()


class KeptListSerializer(HashListSerializer):
    added = IntegerField()
    invalid = ListField(child=CharField())
    skipped = SkippedSerializer()
