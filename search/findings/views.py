"""Pages that go by rule or by file: exposures, and accepting or raising a file."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from search.backends.rule_counts import count_by_rule
from search.components import freshness
from search.components.services import ecosystems_in_use
from search.findings.by_hand import FileChanged, accept_file, raise_file
from search.findings.forms import FileForm
from search.query.reader import read_query
from search.web.forms import first_error
from search.web.navigation import redirect_back


@require_safe
def exposures(request: HttpRequest) -> HttpResponse:
    loaded = [each for each in freshness.coverage() if each.advisories]
    context = {
        "tallies": count_by_rule(read_query("")),
        "has_advisories": bool(loaded),
        "advisory_warnings": freshness.warnings(ecosystems_in_use() or None),
    }
    return render(request, "search/exposures.html", context)


@require_POST
@login_required
@permission_required("search.add_acceptance", raise_exception=True)
def accept(request: HttpRequest) -> HttpResponse:
    """Accept one file under one rule, or with `undo`, raise it."""
    form = FileForm(request.POST)
    if not form.is_valid():
        messages.error(request, f"Nothing was done. {first_error(form)}")
        return redirect_back(request)
    rule, file, reason = (form.cleaned_data[name] for name in ("rule", "observation", "reason"))
    try:
        if "undo" in request.POST:
            finding = raise_file(rule, file, reason, request.user)
            messages.success(request, "It is raised.")
            return redirect_back(request) if "next" in request.POST else redirect(finding)
        accept_file(rule, file, reason, form.cleaned_data["until"], request.user)
        messages.success(request, "Accepted. To raise it again, see its host's report.")
    except FileChanged as error:
        messages.error(request, str(error))
    return redirect_back(request)
