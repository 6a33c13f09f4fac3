"""The parameters and responses of a search, for the OpenAPI schema and the API page."""

from functools import partial
from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from search.query.paging import DEFAULT_SORT, SORTS
from search.values.columns import Choice, Flag, Labels, Number
from search.values.record import PUBLIC_COLUMNS, RECORD_KEYS, Status

DEFAULT_LIMIT = 20
MAX_LIMIT = 1000

SEARCH_PARAMETERS = [
    OpenApiParameter("q", str, description="The query. An empty one lists everything."),
    OpenApiParameter(
        "sort",
        str,
        enum=list(SORTS),
        default=DEFAULT_SORT,
        description="first_seen, last_seen, modified or size, with - in front for descending.",
    ),
    OpenApiParameter(
        "limit",
        {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT},
        default=DEFAULT_LIMIT,
        description=f"Results in one answer, up to {MAX_LIMIT:,}.",
    ),
    OpenApiParameter("cursor", str, description="Where to resume. The URL in next holds it."),
    OpenApiParameter(
        "with", str, many=True, description="Only with this facet, such as country:NL."
    ),
    OpenApiParameter("without", str, many=True, description="Only without this facet."),
    OpenApiParameter("country", str, description="Only this country: a code or an English name."),
    OpenApiParameter("network", str, description="Only this AS number, or owners named so."),
    OpenApiParameter("type", str, description="Only this media type, family or extension."),
    OpenApiParameter("hide_stock", bool, description="Only files that are not stock."),
    OpenApiParameter("size_min", str, description="At least this size, such as 10MB."),
    OpenApiParameter("size_max", str, description="At most this size."),
    OpenApiParameter("modified_after", str, description="Modified on or after this date."),
    OpenApiParameter("modified_before", str, description="Modified on or before this date."),
    OpenApiParameter("last_seen_after", str, description="Last seen on or after this date."),
    OpenApiParameter("last_seen_before", str, description="Last seen on or before this date."),
]


class ReleaseSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    version = serializers.CharField()
    ecosystem = serializers.CharField(required=False, help_text="Only npm packages have it.")


class SecretSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    line = serializers.IntegerField(allow_null=True, help_text="None in a binary file.")
    member = serializers.CharField(allow_null=True, help_text="Its path inside an archive.")


_TEXT = partial(serializers.CharField, allow_blank=True)
_COLUMN_TYPES = {
    Flag: serializers.BooleanField,
    Number: partial(serializers.IntegerField, allow_null=True),
    Choice: partial(_TEXT, allow_null=True),
    Labels: lambda **options: serializers.ListField(child=_TEXT(), **options),
}
_RECORD_TYPES: dict[str, Any] = {
    **dict.fromkeys(["url", "host", "directory", "filename"], _TEXT),
    **dict.fromkeys(["asn", "size"], partial(serializers.IntegerField, allow_null=True)),
    **dict.fromkeys(["size_is_exact", "modified_is_exact", "refused"], serializers.BooleanField),
    **dict.fromkeys(["first_seen", "last_seen"], serializers.DateTimeField),
    "modified": partial(serializers.DateTimeField, allow_null=True),
    "packages": partial(ReleaseSerializer, many=True),
    "secrets": partial(SecretSerializer, many=True),
    "content": _COLUMN_TYPES[Labels],
    "status": partial(serializers.ChoiceField, [status.word for status in Status]),
    **{column.key: _COLUMN_TYPES[type(column)] for column in PUBLIC_COLUMNS},
}


class RecordSerializer(serializers.Serializer[Any]):
    """One observation: a content seen at a URL."""

    def get_fields(self) -> dict[str, Any]:
        optional_text = partial(_TEXT, allow_null=True)
        own = {
            key: _RECORD_TYPES.get(key, optional_text)(help_text=meaning)
            for key, meaning in RECORD_KEYS.items()
        }
        return own | super().get_fields()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        """Write a `Record`. A subclass that is used for output must add its own fields."""
        return dict(instance.as_dict())


class SearchResultsSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(help_text="How many match. Counting stops at 10,000.")
    count_is_exact = serializers.BooleanField(help_text="If false, at least `count` match.")
    next = serializers.CharField(allow_null=True, help_text="The URL of the next page.")
    results = RecordSerializer(many=True)
    notice = serializers.CharField(
        required=False, help_text="Only if matches may be missing, or a cluster is down."
    )


class ProblemSerializer(serializers.Serializer[Any]):
    error = serializers.CharField()
    position = serializers.IntegerField(
        allow_null=True, help_text="Where in the query, counting characters from zero."
    )
