"""API serializers for tags and notes."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import CharField, IntegerField

from search.web.api.serializers import OptionalText, SecondsField


class NewNoteSerializer(serializers.Serializer[Any]):
    subject = CharField(help_text="A host name or a hash.")
    tag = CharField(required=False, allow_blank=True)
    text = CharField(required=False, allow_blank=True)


class NoteSerializer(NewNoteSerializer):
    id = IntegerField()
    author = OptionalText()
    created = SecondsField()
