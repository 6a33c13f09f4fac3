"""API serializers for hosts."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from search.monitoring.serializers import ScanSerializer
from search.notes.serializers import NoteSerializer
from search.web.api.schema import RecordSerializer, SearchResultsSerializer
from search.web.api.serializers import OptionalText, TallySerializer


class InstallationSerializer(serializers.Serializer[Any]):
    name = CharField(source="package_file.package.name")
    is_npm = BooleanField(source="package_file.package.is_npm")
    versions = ListField(child=CharField())
    root = CharField()  # type: ignore[assignment]
    is_identified = BooleanField()
    total = IntegerField()
    matching = IntegerField()
    differing = IntegerField()


class HostSerializer(serializers.Serializer[Any]):
    host = CharField()
    ip = OptionalText()
    country_code = OptionalText()
    country = OptionalText()
    organization = OptionalText()
    asn = IntegerField(allow_null=True)
    files = IntegerField()
    size = IntegerField(help_text="Of the files whose size is known.")
    files_of_unknown_size = IntegerField()
    exposures = TallySerializer(many=True)
    packages = InstallationSerializer(many=True)
    scans = ScanSerializer(many=True)
    notes = NoteSerializer(many=True)


class FolderSerializer(serializers.Serializer[Any]):
    path = CharField()
    files = IntegerField()
    size = IntegerField(help_text="Of the files whose size is known.")
    files_of_unknown_size = IntegerField()


class TreeSerializer(SearchResultsSerializer, FolderSerializer):
    folders = FolderSerializer(many=True)


class RelativeSerializer(serializers.Serializer[Any]):
    host = CharField(source="host.text")
    score = serializers.FloatField()
    shared = IntegerField()
    files = RecordSerializer(source="records", many=True)


class RelatedSerializer(serializers.Serializer[Any]):
    count = IntegerField(source="total")
    is_sample = BooleanField()
    results = RelativeSerializer(source="hosts", many=True)
