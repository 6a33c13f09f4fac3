from itertools import groupby
from typing import Any

from django.contrib.auth.decorators import login_required, permission_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from search.analysis.related import RARE_PLACES, related_hosts
from search.analysis.report import EVIDENCE_PER_RULE, report_on
from search.analysis.summary import files_in, is_shown, on_host, summary_of
from search.forms import NoteForm
from search.models import Host, Note
from search.models.suppression import Suppressed
from search.packages.missing import missing_releases
from search.query.budget import time_budget
from search.query.exposures import tally_exposures
from search.query.regex import escape
from search.query.run import search
from search.values import InvalidValue
from search.values.countries import country_name
from search.values.hosts import canonical_host
from search.values.text import normal, storable
from search.values.times import now
from search.views.cards import cards_of
from search.views.search import PAGE_SIZE
from search.watch import targets
from search.watch.checking import check_report
from search.watch.coverage import recent_scans

_FOLDERS_PER_PAGE = 50
SCANS_SHOWN = 5


def find_host(name: str) -> Host:
    try:
        name = canonical_host(name)
    except InvalidValue:
        raise Http404 from None
    hosts = Host.objects.none() if Suppressed.load().hides_host(name) else Host.objects.all()
    host = get_object_or_404(hosts, name=name)
    if not is_shown(host):
        raise Http404
    return host


def folder_path(text: str) -> str:
    return (
        "/" + normal(storable(text)).removeprefix("/").removesuffix("/") + "/" * (text not in "/")
    )


def _about(host: Host) -> dict[str, Any]:
    return {"host": host, "country": country_name(host.country_code)}


@require_safe
def host_page(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    with time_budget():
        summary = summary_of(host)
    whole, folders = summary.folder("/")
    installations = host.installations.select_related("package_file__package").order_by(
        "root", "package_file__package__name"
    )
    has_environment = any(path.endswith(".dist-info/") for path, *_ in summary.directories)
    context = {
        "summary": summary,
        "whole": whole,
        "folders": folders[:_FOLDERS_PER_PAGE],
        "more_folders": len(folders[_FOLDERS_PER_PAGE:]),
        "loose_files": whole.files - sum(folder.files for folder in folders),
        "tallies": [tally for tally in tally_exposures(on_host(host)) if tally.files],
        "roots": [(root, list(rows)) for root, rows in groupby(installations, lambda i: i.root)],
        "missing": missing_releases(host) if has_environment else [],
        "scans": recent_scans().filter(host_name=host.name).defer("problems")[:SCANS_SHOWN],
        "notes": Note.objects.filter(host_name=host.name).select_related("author").order_by("id"),
        "note_form": NoteForm(initial={"subject": host.name}),
    }
    return render(request, "hosts/host.html", _about(host) | context)


@require_safe
def tree(request: HttpRequest, name: str) -> HttpResponse:
    host, path = find_host(name), folder_path(request.GET.get("path", ""))
    with time_budget():
        whole, folders = summary_of(host).folder(path)
    results = search(
        files_in(host, path), sort="-size", cursor=request.GET.get("cursor", ""), limit=PAGE_SIZE
    )
    names = path.split("/")[1:-1]
    context = {
        "whole": whole,
        "trail": [(name, f"/{'/'.join(names[: i + 1])}/") for i, name in enumerate(names)],
        "page": Paginator(folders, _FOLDERS_PER_PAGE).get_page(request.GET.get("page")),
        "results": results,
        "cards": cards_of(results.records),
        "below": f'host:={host.name} directory:~"{escape(path)}.*"',
    }
    return render(request, "hosts/tree.html", _about(host) | context)


@require_safe
def related(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    context = {"related": related_hosts(host), "rare_places": RARE_PLACES}
    return render(request, "hosts/related.html", _about(host) | context)


@require_safe
def report(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    context = {
        "report": report_on(host),
        "has_target": targets.authorised().filter(host_name=host.name).exists(),
        "now": now(),
        "most": EVIDENCE_PER_RULE,
    }
    return render(request, "hosts/report.html", _about(host) | context)


@require_POST
@login_required
@permission_required("search.add_check", raise_exception=True)
def check(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    check_report(report_on(host), request.user)
    return redirect("host-report", host.name)
