"""Pages for tags and notes."""

from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from search.notes import services
from search.notes.forms import NoteForm
from search.web.forms import first_error
from search.web.navigation import redirect_back


@require_POST
@login_required
@permission_required("search.add_note", raise_exception=True)
def add_note(request: HttpRequest) -> HttpResponse:
    form = NoteForm(request.POST)
    if form.is_valid():
        form.save(request.user)
        return redirect_back(request)
    context = {"note_form": form, "error": first_error(form), "next": request.POST.get("next")}
    return render(request, "problem.html", context, status=400)


@require_POST
@login_required
def remove_note(request: HttpRequest, note_id: int) -> HttpResponse:
    note = get_object_or_404(services.removable_notes(request.user), id=note_id)
    services.remove_note(note, request.user)
    return redirect_back(request)
