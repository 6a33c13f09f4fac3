"""Pages for hosts."""

from itertools import groupby

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from search.backends.rule_counts import count_by_rule
from search.backends.searches import search
from search.components.views import render_list
from search.db.remembering import remembering
from search.hosts.paths import as_bytes, shown
from search.hosts.related import RARE_PLACES, related_hosts
from search.hosts.services import SCANS_SHOWN, find_host, folder_path, host_context
from search.hosts.summary import files_in, host_query, summary_of
from search.models import Note
from search.monitoring.coverage import recent_scans
from search.notes.forms import NoteForm
from search.packages.missing import missing_npm_releases, missing_releases
from search.query.budget import time_budget
from search.query.regex import escape
from search.results.cards import cards_of
from search.results.views import PAGE_SIZE
from search.values.text import decode

_FOLDERS_PER_PAGE = 50


@require_safe
@remembering()
def host_page(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    with time_budget():
        summary = summary_of(host)
    whole, folders = summary.folder("/")
    installations = host.installations.select_related("package_file__package").order_by(
        "root", "package_file__package__name"
    )
    in_order = sorted(installations, key=lambda found: found.shared_root)
    has_environment = any(path.endswith(".dist-info/") for path, *_ in summary.directories)
    has_modules = any("/node_modules/" in path for path, *_ in summary.directories)
    context = {
        "summary": summary,
        "whole": whole,
        "folders": folders[:_FOLDERS_PER_PAGE],
        "more_folders": len(folders[_FOLDERS_PER_PAGE:]),
        "loose_files": whole.files - sum(folder.files for folder in folders),
        "tallies": [count for count in count_by_rule(host_query(host)) if count.files],
        "roots": [(root, list(rows)) for root, rows in groupby(in_order, lambda i: i.shared_root)],
        "missing": missing_releases(host) if has_environment else [],
        "missing_npm": missing_npm_releases(host).releases if has_modules else [],
        "scans": recent_scans().filter(host_name=host.name).defer("problems")[:SCANS_SHOWN],
        "notes": Note.objects.filter(host_name=host.name).select_related("author").order_by("id"),
        "note_form": NoteForm(initial={"subject": host.name}),
    }
    return render(request, "hosts/host.html", host_context(host) | context)


@require_safe
@remembering()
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
        "trail": [(shown(name), f"/{'/'.join(names[: i + 1])}/") for i, name in enumerate(names)],
        "page": Paginator(folders, _FOLDERS_PER_PAGE).get_page(request.GET.get("page")),
        "results": results,
        "cards": cards_of(results.records),
        "below": f'host:={host.name} directory:~"{escape(decode(as_bytes(path)))}.*"',
    }
    return render(request, "hosts/tree.html", host_context(host) | context)


@require_safe
def related(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    context = {"related": related_hosts(host), "rare_places": RARE_PLACES}
    return render(request, "hosts/related.html", host_context(host) | context)


@require_safe
def components(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    return render_list(request, "hosts/components.html", host_context(host), host=host.name)
