"""What only a signed-in user may do."""

from typing import Any, TypeVar

from django import forms
from django.shortcuts import get_object_or_404
from django.utils.http import urlencode
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from search.alerts.digests import records_of, visible_to
from search.analysis import marks
from search.analysis.lists import keep_list, lists_with_sizes
from search.analysis.report import report_on
from search.api import schema, shapes
from search.api.authentication import require, signed_in
from search.api.contents import inputs_of
from search.api.describing import described
from search.api.hosts import report_as_dict
from search.api.parameters import number_from
from search.forms import FindingForm, ListNameForm, NoteForm, SavedSearchForm, first_problem
from search.query.errors import QueryError
from search.values.hashes import kind_of_hash
from search.values.text import quoted, storable
from search.views.hosts import find_host
from search.watch.checking import check_report

F = TypeVar("F", bound=forms.BaseForm)


def _given(request: Request) -> dict[str, Any]:
    """As a form would have sent it."""
    if not isinstance(request.data, dict):
        raise QueryError("The request is not a JSON object")
    given = {name: request.data.get(name) for name in request.data if name != "hashes"}
    for name, value in given.items():
        if isinstance(value, list | dict):
            raise QueryError(f"{quoted(name)} takes one value")
    return {name: storable(str(value)) for name, value in given.items() if value is not None}


def _valid(form: F) -> F:
    if not form.is_valid():
        raise QueryError(first_problem(form).removesuffix("."))
    return form


@described("check_report", shapes.Report, request=None)
@signed_in("POST")
def check(request: Request, name: str) -> Response:
    """Ask again for the reported files that lie under a current target."""
    require(request, "add_check")
    host = find_host(name)
    check_report(report_on(host), request.user)
    return Response(report_as_dict(report_on(host)))


@described("accept_finding", None, 204, request=shapes.Finding)
@signed_in("POST")
def accept(request: Request) -> Response:
    require(request, "add_acceptance")
    _valid(FindingForm(_given(request))).accept(request.user)
    return Response(status=204)


@described("raise_finding", None, 204, request=shapes.Finding)
@signed_in("POST")
def raise_again(request: Request) -> Response:
    require(request, "add_acceptance")
    _valid(FindingForm(_given(request))).raise_again(request.user)
    return Response(status=204)


@described("add_note", shapes.Note, 201, request=shapes.NewNote)
@signed_in("POST")
def add_note(request: Request) -> Response:
    """Tag or annotate a host or a content."""
    require(request, "add_note")
    return Response(shapes.Note(_valid(NoteForm(_given(request))).save(request.user)).data, 201)


@described("remove_note", None, 204)
@signed_in("DELETE")
def remove_note(request: Request, note_id: int) -> Response:
    note = get_object_or_404(marks.removable_notes(request.user), id=note_id)
    marks.remove_note(note, request.user)
    return Response(status=204)


@described("list_lists", shapes.HashList(many=True), methods=["GET"])
@described("keep_list", shapes.KeptList, 201, methods=["POST"], request=shapes.NewList)
@signed_in("GET", "POST")
def lists(request: Request) -> Response:
    """A curator can add hashes to a list, which is made if need be."""
    if request.method == "GET":
        rows = lists_with_sizes()
        return Response(shapes.HashList(rows, many=True).data)
    require(request, "add_hashlist")
    inputs = inputs_of(request)
    given = _valid(ListNameForm(_given(request))).cleaned_data
    kept, added = keep_list(given["name"], inputs, request.user, is_malicious=given["is_malicious"])
    invalid = [entry.text for entry in inputs if not kind_of_hash(entry.text.strip())]
    answer = {"name": kept.name, "is_malicious": kept.is_malicious, "size": kept.hashes.count()}
    return Response(answer | {"added": added, "invalid": invalid}, 201)


@described("list_saved_searches", shapes.SavedSearch(many=True), methods=["GET"])
@described("save_search", shapes.SavedSearch, 201, methods=["POST"], request=shapes.NewSavedSearch)
@signed_in("GET", "POST")
def saved_searches(request: Request) -> Response:
    if request.method == "GET":
        return Response(shapes.SavedSearch(visible_to(request.user), many=True).data)
    given = _given(request)
    if "q" not in given:
        raise QueryError("q: This field is required")
    form = _valid(SavedSearchForm(given | {"parameters": urlencode({"q": given["q"]})}))
    saved = form.save(request.user)
    _valid(form)
    return Response(shapes.SavedSearch(saved).data, 201)


@described("list_digests", shapes.Digest(many=True), methods=["GET"])
@extend_schema(
    operation_id="delete_saved_search",
    tags=["workbench"],
    methods=["DELETE"],
    responses={204: None},
)
@signed_in("GET", "DELETE")
def saved_search(request: Request, saved_id: int) -> Response:
    """A saved search's digests, newest first."""
    if request.method == "DELETE":
        get_object_or_404(visible_to(request.user).exclude(user=None), id=saved_id).delete()
        return Response(status=204)
    saved = get_object_or_404(visible_to(request.user), id=saved_id)
    return Response(shapes.Digest(saved.digests.order_by("-id"), many=True).data)


@described(
    "get_digest",
    shapes.DigestPage,
    parameters=[OpenApiParameter("limit", int), OpenApiParameter("after", int)],
)
@signed_in("GET")
def digest(request: Request, saved_id: int, digest_id: int) -> Response:
    saved = get_object_or_404(visible_to(request.user), id=saved_id)
    found = get_object_or_404(saved.digests, id=digest_id)
    limit = number_from(request, "limit", schema.DEFAULT_LIMIT, 1, schema.MAX_LIMIT)
    records, after = records_of(found, number_from(request, "after", 0, 0, 2**62), limit)
    following = after and replace_query_param(request.build_absolute_uri(), "after", after)
    results = [record.as_dict() for record in records]
    return Response({**shapes.Digest(found).data, "next": following, "results": results})
