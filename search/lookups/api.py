"""API views for contents, lookups and hash lists."""

from collections import Counter

from django.http import QueryDict
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.lookups.forms import HashesForm, ListNameForm
from search.lookups.hash_text import HashText, Input, within_limit
from search.lookups.lists import add_to_list, lists_with_sizes
from search.lookups.serializers import (
    AnswersSerializer,
    ContentSerializer,
    HashesSerializer,
    HashListSerializer,
    KeptListSerializer,
    NewListSerializer,
    TotalsSerializer,
)
from search.lookups.services import look_up
from search.lookups.views import find_content
from search.notes.serializers import NoteSerializer
from search.query.errors import QueryError
from search.results.inspections import evidence_rows
from search.results.serializers import EvidenceRowSerializer
from search.values import InvalidValue
from search.values.hashes import kind_of_hash
from search.values.text import storable
from search.web.api.authentication import authenticated_api_view, require_permission
from search.web.api.openapi import PAGING_PARAMETERS, documented
from search.web.api.requests import form_data, validated
from search.web.api.searching import results_page, run_search
from search.web.forms import first_error


@documented("list_lists", HashListSerializer(many=True), methods=["GET"])
@documented("keep_list", KeptListSerializer, 201, methods=["POST"], request=NewListSerializer)
@authenticated_api_view("GET", "POST")
def lists(request: Request) -> Response:
    """A curator can add hashes to a list, which is made if need be."""
    if request.method == "GET":
        rows = lists_with_sizes()
        return Response(HashListSerializer(rows, many=True).data)
    require_permission(request, "add_hashlist")
    found = read_hashes(request)
    inputs = found.inputs
    given = validated(ListNameForm(form_data(request))).cleaned_data
    kept, added = add_to_list(
        given["name"], inputs, request.user, is_malicious=given["is_malicious"]
    )
    invalid = [entry.text for entry in inputs if not kind_of_hash(entry.text.strip())]
    answer = {"name": kept.name, "is_malicious": kept.is_malicious, "size": kept.hashes.count()}
    return Response(
        answer | {"added": added, "invalid": invalid, "skipped": found.skipped_counts}, 201
    )


@documented("get_file", ContentSerializer, parameters=PAGING_PARAMETERS)
@api_view(["GET"])
def file(request: Request, digest: str) -> Response:
    """One content, with a page of the places where it was seen, past ones included."""
    content = find_content(digest)
    if not content.is_known:
        return Response({"error": "Nothing is known of this hash.", "position": None}, status=404)
    results = run_search(content.query, request)
    found = results.records[0].evidence if results.records and not content.collisions else ()
    return Response(
        {
            **content.hashes.as_hex(),
            **TotalsSerializer(content).data,
            "names": [{"name": name, "count": count} for name, count in content.names],
            "packages": [release.as_dict() for release in content.packages],
            "lists": [found.name for found in content.lists],
            "notes": NoteSerializer(content.notes, many=True).data,
            "other_contents": [hashes.as_hex() for hashes in content.collisions],
            "evidence": EvidenceRowSerializer(evidence_rows(found), many=True).data,
            **results_page(request, results),
        }
    )


def read_hashes(request: Request) -> HashText:
    """Read a request's hashes: a list or text in JSON, or text or a file in a form."""
    given = request.data.get("hashes") if isinstance(request.data, dict) else None
    if isinstance(request.data, QueryDict):
        given = "\n".join(request.data.getlist("hashes")) or None
    if isinstance(given, list):
        try:
            return HashText(within_limit(Input(storable(str(item))) for item in given), Counter())
        except InvalidValue as error:
            raise QueryError(f"The list cannot be read: {error}") from None
    if not (isinstance(given, str) or "file" in request.FILES):
        raise QueryError("No hashes were given", advice='Send {"hashes": ["..."]}, or a file.')
    form = HashesForm({"hashes": given and storable(given)}, request.FILES)
    if not form.is_valid():
        raise QueryError(first_error(form).removesuffix("."))
    return form.found


@documented("lookup", AnswersSerializer, request=HashesSerializer)
@api_view(["POST"])
def lookup(request: Request) -> Response:
    """Whether each hash is, or was, in the index. The answers are in the order of the hashes."""
    found = read_hashes(request)
    results = [answer.as_dict() for answer in look_up(found.inputs)]
    return Response({"results": results, "skipped": found.skipped_counts})
