"""API views for tags and notes."""

from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from search.notes import services
from search.notes.forms import NoteForm
from search.notes.serializers import NewNoteSerializer, NoteSerializer
from search.web.api.authentication import authenticated_api_view, require_permission
from search.web.api.openapi import documented
from search.web.api.requests import form_data, validated


@documented("add_note", NoteSerializer, 201, request=NewNoteSerializer)
@authenticated_api_view("POST")
def add_note(request: Request) -> Response:
    """Tag or annotate a host or a content."""
    require_permission(request, "add_note")
    return Response(
        NoteSerializer(validated(NoteForm(form_data(request))).save(request.user)).data, 201
    )


@documented("remove_note", None, 204)
@authenticated_api_view("DELETE")
def remove_note(request: Request, note_id: int) -> Response:
    note = get_object_or_404(services.removable_notes(request.user), id=note_id)
    services.remove_note(note, request.user)
    return Response(status=204)
