from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from search.monitoring.coverage import State, covered_targets, recent_scans, state_counts
from search.monitoring.scan_changes import KINDS, changes_of
from search.monitoring.scans import change_counts
from search.monitoring.targets import ids_being_scanned
from search.results.cards import cards_of
from search.results.views import PAGE_SIZE
from search.web.parameters import int_param_or_404

_ROWS_PER_PAGE = 50


@require_safe
def coverage(request: HttpRequest) -> HttpResponse:
    targets, chosen = covered_targets(), request.GET.get("state", "")
    if chosen in set(State):
        targets = targets.filter(state=chosen)  # type: ignore[misc]
    counts = state_counts()
    context = {
        "page": Paginator(targets, _ROWS_PER_PAGE).get_page(request.GET.get("page")),
        "states": [(state.value, state.label, count) for state, count in counts.items()],
        "total": sum(counts.values()),
        "chosen": chosen,
        "now": timezone.now(),
        "being_scanned": ids_being_scanned(),
    }
    return render(request, "monitoring/coverage.html", context)


@require_safe
def scans(request: HttpRequest) -> HttpResponse:
    target_id = int_param_or_404(request, "target")
    target = get_object_or_404(covered_targets(), pk=target_id) if target_id else None
    rows = recent_scans().filter(target=target) if target else recent_scans()
    page = Paginator(rows.defer("problems"), _ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "monitoring/scans.html", {"page": page, "target": target})


@require_safe
def scan(request: HttpRequest, scan_id: int) -> HttpResponse:
    scan = get_object_or_404(recent_scans(), pk=scan_id)
    counts = scan.counts if "newly_added" in scan.counts else change_counts(scan)
    tabs = {kind: counts.get(f"newly_{kind}", 0) for kind in KINDS}
    if not tabs["refused"] and request.GET.get("kind") != "refused":
        del tabs["refused"]
    kind = request.GET.get("kind") or next(filter(tabs.get, tabs), "added")
    if kind not in KINDS:
        raise Http404
    page = changes_of(scan, kind, int_param_or_404(request, "after"), PAGE_SIZE)
    context = {
        "scan": scan,
        "tabs": tabs,
        "kind": kind,
        "deleted": max(0, tabs[kind] - change_counts(scan)[f"newly_{kind}"]),
        "cards": cards_of([record for _, record in page.items]),
        "next_after": page.next_after,
    }
    return render(request, "monitoring/scan.html", context)
