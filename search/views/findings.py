"""The exposure rules, and what analysts say about hosts, files and findings."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from search.analysis import marks
from search.forms import FindingForm, NoteForm, first_problem
from search.query.exposures import tally_exposures
from search.query.reader import read_query


@require_safe
def exposures(request: HttpRequest) -> HttpResponse:
    tallies = tally_exposures(read_query(""))
    return render(request, "search/exposures.html", {"tallies": tallies})


def _back(request: HttpRequest) -> HttpResponse:
    page = request.POST.get("next", "")
    is_ours = page.startswith("/") and url_has_allowed_host_and_scheme(page, None)
    return redirect(page if is_ours else "search")


@require_POST
@login_required
@permission_required("search.add_acceptance", raise_exception=True)
def accept(request: HttpRequest) -> HttpResponse:
    form = FindingForm(request.POST)
    if not form.is_valid():
        messages.error(request, "That file or rule is no longer in the index.")
    elif "undo" in request.POST:
        form.raise_again(request.user)
    else:
        form.accept(request.user)
        messages.success(request, "Accepted. To raise it again, see its host's report.")
    return _back(request)


@require_POST
@login_required
@permission_required("search.add_note", raise_exception=True)
def add_note(request: HttpRequest) -> HttpResponse:
    form = NoteForm(request.POST)
    if form.is_valid():
        form.save(request.user)
        return _back(request)
    context = {"note_form": form, "error": first_problem(form), "next": request.POST.get("next")}
    return render(request, "problem.html", context, status=400)


@require_POST
@login_required
def remove_note(request: HttpRequest, note_id: int) -> HttpResponse:
    note = get_object_or_404(marks.removable_notes(request.user), id=note_id)
    marks.remove_note(note, request.user)
    return _back(request)
