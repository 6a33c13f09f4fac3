"""Pages for suppressing from a result card."""

from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from search.backends.suppression import exclude_suppressed
from search.curation.asking import suppress_for
from search.curation.forms import SuppressForm
from search.models import Observation
from search.models.suppression import parse_target
from search.values.text import clean_label
from search.web.parameters import int_param_or_404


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
    rows = exclude_suppressed(Observation.objects.all(), "id")
    choices = _choices(get_object_or_404(rows, id=int_param_or_404(request, "observation")))
    form = SuppressForm(request, choices)
    if form.is_valid():
        given = form.cleaned_data
        suppress_for(request, parse_target(given["target"]), clean_label(given["reason"]))
        return redirect("search")
    context = {"form": form, "choices": choices}
    return render(request, "search/suppress.html", context, status=400 if form.errors else 200)
