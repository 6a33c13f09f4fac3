"""One content, and lookups of many hashes."""

from django.http import QueryDict
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.analysis.hash_text import Input, within_limit
from search.analysis.lookup import look_up
from search.api import shapes
from search.api.describing import PAGING, described
from search.api.search import page_of, searched
from search.forms import HashesForm, first_problem
from search.query.errors import QueryError
from search.values import InvalidValue
from search.values.text import storable
from search.views.files import find_content


@described("get_file", shapes.Content, parameters=PAGING)
@api_view(["GET"])
def file(request: Request, digest: str) -> Response:
    """One content, with a page of the places where it was seen, past ones included."""
    content = find_content(digest)
    if not content.is_known:
        return Response({"error": "Nothing is known of this hash.", "position": None}, status=404)
    return Response(
        {
            **content.hashes.as_hex(),
            **shapes.Totals(content).data,
            "names": [{"name": name, "count": count} for name, count in content.names],
            "packages": [release._asdict() for release in content.packages],
            "lists": [found.name for found in content.lists],
            "notes": shapes.Note(content.notes, many=True).data,
            "other_contents": [hashes.as_hex() for hashes in content.rivals],
            **page_of(request, searched(content.query, request)),
        }
    )


def inputs_of(request: Request) -> list[Input]:
    """From JSON with a list or with text, or from a form with text or a file."""
    given = request.data.get("hashes") if isinstance(request.data, dict) else None
    if isinstance(request.data, QueryDict):
        given = "\n".join(request.data.getlist("hashes")) or None
    if isinstance(given, list):
        try:
            return within_limit(Input(storable(str(item))) for item in given)
        except InvalidValue as error:
            raise QueryError(f"The list cannot be read: {error}") from None
    if not (isinstance(given, str) or "file" in request.FILES):
        raise QueryError("No hashes were given", advice='Send {"hashes": ["..."]}, or a file.')
    form = HashesForm({"hashes": given and storable(given)}, request.FILES)
    if not form.is_valid():
        raise QueryError(first_problem(form).removesuffix("."))
    return form.inputs


@described("lookup", shapes.Answers, request=shapes.Hashes)
@api_view(["POST"])
def lookup(request: Request) -> Response:
    """Whether each hash is, or was, in the index. The answers are in the order of the hashes."""
    return Response({"results": [answer.as_dict() for answer in look_up(inputs_of(request))]})
