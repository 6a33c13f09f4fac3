"""The workbench's requests and answers."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from search import models
from search.api.listing import SecondsField
from search.api.schema import RecordSerializer, ReleaseSerializer, SearchResultsSerializer
from search.api.watch import ScanSerializer

Shape = serializers.Serializer[Any]


def shape(title: str, base: type[Shape] = serializers.Serializer, /, **fields: Any) -> Any:
    return type(title, (base,), {**fields, "__doc__": ""})


def many(title: str, base: type[Shape] = serializers.Serializer, /, **fields: Any) -> Any:
    return shape(title, base, **fields)(many=True)


def _text(**options: Any) -> CharField:
    return CharField(allow_null=True, allow_blank=True, **options)


def _texts() -> ListField:
    return ListField(child=CharField())


def _count() -> dict[str, Any]:
    return {"count": IntegerField(), "count_is_exact": BooleanField()}


def _hashes() -> dict[str, Any]:
    return {"sha256": _text(), "sha1": _text(), "md5": _text()}


def _span() -> dict[str, Any]:
    return {name: SecondsField(allow_null=True) for name in ("first_seen", "last_seen")}


Facets = shape(
    "Facets",
    is_sample=BooleanField(help_text="If so, the counts are estimates."),
    examined=IntegerField(),
    facets=many(
        "Facet",
        name=CharField(),
        distinct=IntegerField(),
        values=many(
            "FacetValue",
            value=CharField(source="label"),
            term=CharField(help_text="For the with and without parameters."),
            count=IntegerField(source="files"),
        ),
    ),
    time_field=CharField(),
    timeline=many(
        "Bar", first=SecondsField(), last=SecondsField(), count=IntegerField(source="files")
    ),
)
Groups = shape(
    "Groups",
    SearchResultsSerializer,
    results=many("Group", RecordSerializer, matches=IntegerField()),
)
Exposure = shape("Exposure", name=CharField(), severity=CharField(source="severity_word"))
Rule = shape(
    "Rule", Exposure, title=CharField(), query=CharField(), reason=CharField(), fix=CharField()
)
Tally = shape("Tally", Rule, **_count())
Tallies = shape("Tallies", results=Tally(many=True))
Findings = shape(
    "Findings",
    SearchResultsSerializer,
    results=many(
        "MarkedRecord",
        RecordSerializer,
        id=IntegerField(),
        exposures=Exposure(many=True),
        lists=_texts(),
        tags=_texts(),
    ),
)
Finding = shape("Finding", rule=CharField(), observation=IntegerField(help_text="A finding's id."))
NewNote = shape(
    "NewNote",
    subject=CharField(help_text="A host name or a hash."),
    tag=CharField(required=False, allow_blank=True),
    text=CharField(required=False, allow_blank=True),
)
Note = shape("Note", NewNote, id=IntegerField(), author=_text(), created=SecondsField())
Installation = shape(
    "Installation",
    name=CharField(source="package_file.package.name"),
    versions=_texts(),
    root=CharField(),
    is_identified=BooleanField(),
    **{name: IntegerField() for name in ("total", "matching", "differing")},
)
Host = shape(
    "Host",
    host=CharField(),
    **{name: _text() for name in ("ip", "country_code", "country", "organization")},
    asn=IntegerField(allow_null=True),
    files=IntegerField(),
    size=IntegerField(),
    exposures=Tally(many=True),
    packages=Installation(many=True),
    scans=ScanSerializer(many=True),
    notes=Note(many=True),
)
Tree = shape(
    "Tree",
    SearchResultsSerializer,
    path=CharField(),
    files=IntegerField(),
    size=IntegerField(),
    folders=many("Folder", path=CharField(), files=IntegerField(), size=IntegerField()),
)
Related = shape(
    "Related",
    count=IntegerField(),
    is_sample=BooleanField(),
    results=many(
        "Relative",
        host=CharField(),
        score=serializers.FloatField(),
        shared=IntegerField(),
        files=RecordSerializer(many=True),
    ),
)
Check = shape(
    "Check",
    result=serializers.ChoiceField(models.Check.Result.values),
    detail=CharField(),
    checked=SecondsField(),
)
Report = shape(
    "Report",
    host=CharField(),
    server=_text(),
    advice=many("Advice", server=CharField(), steps=CharField(), setting=_text()),
    findings=many(
        "ReportSection",
        Tally,
        evidence=many(
            "Evidence", RecordSerializer, id=IntegerField(), check=Check(allow_null=True)
        ),
    ),
)
Totals = shape(
    "Totals",
    size=IntegerField(allow_null=True),
    **{name: IntegerField() for name in ("places", "present", "hosts", "name_count")},
    **_span(),
)
Content = shape(
    "Content",
    Totals,
    **_hashes(),
    names=many("NameCount", name=CharField(), count=IntegerField()),
    packages=ReleaseSerializer(many=True),
    lists=_texts(),
    notes=Note(many=True),
    other_contents=many("Digests", **_hashes()),
    **_count(),
    next=_text(),
    results=RecordSerializer(many=True),
)
Hashes = shape("Hashes", hashes=ListField(child=CharField(allow_blank=True)))
Answers = shape(
    "Answers",
    results=many(
        "Answer",
        input=CharField(allow_blank=True),
        result=serializers.ChoiceField(["hit", "miss", "invalid"]),
        kind=_text(),
        count=IntegerField(help_text="Observations, past ones included."),
        present=IntegerField(),
        **_span(),
        places=many("Place", url=CharField(), status=CharField(), **_span()),
    ),
)
NewList = shape(
    "NewList", Hashes, name=serializers.SlugField(), is_malicious=BooleanField(required=False)
)
HashList = shape("HashList", name=CharField(), is_malicious=BooleanField(), size=IntegerField())
KeptList = shape("KeptList", HashList, added=IntegerField(), invalid=_texts())
NewSavedSearch = shape(
    "NewSavedSearch",
    name=CharField(),
    q=CharField(allow_blank=True),
    email=serializers.EmailField(required=False, allow_blank=True),
    webhook_url=CharField(required=False, allow_blank=True),
)
SavedSearch = shape(
    "SavedSearch",
    id=IntegerField(),
    name=CharField(),
    **{
        name: _text()
        for name in ("parameters", "email", "webhook_url", "webhook_secret", "problem")
    },
    checked=SecondsField(),
)
Digest = shape(
    "Digest", id=IntegerField(), created=SecondsField(), count=IntegerField(source="total")
)
DigestPage = shape("DigestPage", Digest, next=_text(), results=RecordSerializer(many=True))
