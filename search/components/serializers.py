"""API serializers for components and advisories."""

from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from search.components.services import COPY_KEYS, Status
from search.ecosystems import ECOSYSTEMS
from search.web.api.serializers import OptionalText, SecondsField

_Ecosystem = partial(serializers.ChoiceField, list(ECOSYSTEMS))
_Status = partial(serializers.ChoiceField, Status.values)


def _texts(**options: Any) -> ListField:
    return ListField(child=CharField(allow_blank=True), **options)


_COPY_TYPES: dict[str, Any] = {
    **dict.fromkeys(["purl", "member", "owner", "severity", "fixed_in"], OptionalText),
    **dict.fromkeys(["advisories", "possible_advisories"], _texts),
    "ecosystem": _Ecosystem,
    "evidence": partial(serializers.ChoiceField, ["installed", "declared"]),
    "status": _Status,
    "observation": IntegerField,
}


class ComponentCopySerializer(serializers.Serializer[Any]):
    """One version of one package at one place."""

    def get_fields(self) -> dict[str, Any]:
        return {
            key: _COPY_TYPES.get(key, CharField)(help_text=meaning)
            for key, meaning in COPY_KEYS.items()
        }


class AdvisoryCoverageSerializer(serializers.Serializer[Any]):
    ecosystem = _Ecosystem()
    advisories = IntegerField(help_text="How many are loaded and not withdrawn, samples included.")
    samples = IntegerField()
    newest_modified = SecondsField(allow_null=True)
    loaded = SecondsField(allow_null=True)


class FreshnessSerializer(serializers.Serializer[Any]):
    coverage = AdvisoryCoverageSerializer(many=True)
    warnings = _texts(help_text="What this answer cannot tell.")


class _Paged(serializers.Serializer[Any]):
    count = IntegerField()
    next = OptionalText()
    previous = OptionalText()


class ComponentCopiesSerializer(_Paged, FreshnessSerializer):
    results = ComponentCopySerializer(many=True)
    gaps = IntegerField(help_text="How many of the files may hold components that are not known.")


class ComponentGapSerializer(serializers.Serializer[Any]):
    url = CharField()
    host = CharField()
    cause = CharField()


class ComponentFlawSerializer(serializers.Serializer[Any]):
    id = CharField()
    aliases = _texts()
    severity = CharField()
    fixed_in = OptionalText()
    is_certain = BooleanField()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {**instance.as_dict(), "is_certain": instance.is_certain}


class ComponentVersionSerializer(serializers.Serializer[Any]):
    name = CharField(source="component.name")
    version = CharField(source="component.version")
    status = _Status()
    installed = IntegerField(help_text="How many copies.")
    declared = IntegerField()
    hosts = IntegerField()
    advisories = ComponentFlawSerializer(source="flaws", many=True)


class ComponentVersionsSerializer(FreshnessSerializer):
    versions = ComponentVersionSerializer(many=True)
    gaps = IntegerField(help_text="How many files may hold components that are not known.")
    copies_url = CharField()


class AdvisoryPackageSerializer(serializers.Serializer[Any]):
    ecosystem = _Ecosystem()
    name = CharField()
    ranges = _texts(help_text="In words.")
    versions = _texts(help_text="Further versions that it affects.")


class AdvisoryRecordSerializer(serializers.Serializer[Any]):
    id = CharField()
    aliases = _texts()
    summary = CharField(allow_blank=True)
    details = CharField(allow_blank=True, help_text="Text from its publisher. Do not trust it.")
    severity = CharField()
    published = serializers.DateTimeField(allow_null=True)
    modified = serializers.DateTimeField()
    withdrawn = serializers.DateTimeField(allow_null=True)
    is_sample = BooleanField()
    references = _texts()
    packages = AdvisoryPackageSerializer(many=True)


class AdvisoryAnswerSerializer(ComponentCopiesSerializer):
    records = AdvisoryRecordSerializer(many=True, help_text="All that describe this flaw.")
