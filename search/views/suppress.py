"""Suppressing from a result card."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from search.curation.suppressing import count_hidden, suppress
from search.models import Observation
from search.models.suppression import parse_target
from search.query.suppressions import shown
from search.values.text import clean_label, counted
from search.views.parameters import number_in


class _Form(forms.Form):
    reason = forms.CharField(max_length=500)

    def __init__(self, request: HttpRequest, choices: dict[str, str]) -> None:
        super().__init__(request.POST or None)
        self.fields["target"] = forms.ChoiceField(choices=choices)


def _choices(row: Observation) -> dict[str, str]:
    url = row.url
    choices = {
        str(url): "This file",
        str(url._replace(name=b"", query="")): "Its directory, with all that is under it",
        url.host: "Its host, with its subdomains",
    }
    return choices | ({row.hashes.best.hex(): "Its content, wherever it is"} if row.file else {})


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
@permission_required("search.add_suppression", raise_exception=True)
def suppress_page(request: HttpRequest) -> HttpResponse:
    rows = shown(Observation.objects.all(), "id")
    choices = _choices(get_object_or_404(rows, id=number_in(request, "observation")))
    form = _Form(request, choices)
    if form.is_valid():
        given = form.cleaned_data
        made = suppress(parse_target(given["target"]), clean_label(given["reason"]), request.user)
        hidden = counted(count_hidden(made), "observation")
        messages.success(request, f"Suppressed {made}, which hides {hidden}.")
        return redirect("search")
    context = {"form": form, "choices": choices}
    return render(request, "search/suppress.html", context, status=400 if form.errors else 200)
