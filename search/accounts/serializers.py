"""API serializers for tokens."""

from typing import Any

from rest_framework import serializers

from search.models import Token


class TokenSerializer(serializers.ModelSerializer[Token]):
    created = serializers.DateTimeField(format="%Y-%m-%dT%H:%M:%SZ")

    class Meta:
        model = Token
        fields = ["id", "name", "scope", "created", "last_used"]


class CreatedTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="The secret. It cannot be shown again.")

    class Meta:
        model = Token
        fields = [*TokenSerializer.Meta.fields, "token"]


class NewTokenSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100)
    scope = serializers.ChoiceField(Token.Scope.values)
    password = serializers.CharField(trim_whitespace=False, help_text="Your account's password.")
    replace = serializers.BooleanField(
        default=False, help_text="Revoke your other tokens of this name."
    )
