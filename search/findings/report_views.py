"""The pages to print: the reports on a host, a target and an owner, and the monthly summary."""

from typing import Any

from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from search.findings.report import EVIDENCE_PER_RULE, Subject, findings_of, report_on, targets_of
from search.findings.summary import summarise
from search.findings.tasks import check_chosen, check_host
from search.findings.trend_chart import chart_of
from search.hosts.services import find_host, host_context
from search.models import Host, Owner, Target
from search.models.findings import DECIDED
from search.monitoring import targets
from search.monitoring.coverage import covered_targets
from search.monitoring.ownership import NO_OWNER
from search.query.errors import QueryError
from search.values.months import Month
from search.values.times import now


def _context(subject: Subject, kind: str, key: object, **filters: str | int) -> dict[str, Any]:
    """`kind` and `key` are as in its routes, and `filters` choose its findings in the list."""
    checkable = targets.authorised()
    if isinstance(subject, Host | Target):
        checkable = checkable.filter(targets_of(subject))
    else:
        # An analyst may have assigned it findings that lie under someone else's target.
        checkable = checkable.filter(id__in=findings_of(subject).values("target"))
    return {
        "report": report_on(subject),
        "can_be_checked": checkable.exists(),
        "most": EVIDENCE_PER_RULE,
        "check_url": reverse(f"{kind}-check", args=[key]),
        "json_url": reverse(f"api-{kind}-report", args=[key]),
        "list_url": f"{reverse('findings')}?{urlencode(filters)}",
    }


@require_safe
def host_report(request: HttpRequest, name: str) -> HttpResponse:
    host = find_host(name)
    context = host_context(host) | _context(host, "host", host.name, host=host.name)
    return render(request, "hosts/report.html", context)


@require_safe
def target_report(request: HttpRequest, target_id: int) -> HttpResponse:
    target = get_object_or_404(covered_targets(), id=target_id)
    context = _context(target, "target", target.pk, target=target.pk)
    return render(request, "findings/target_report.html", context | {"target": target})


@require_safe
def owner_report(request: HttpRequest, owner_id: int) -> HttpResponse:
    owner = get_object_or_404(Owner, id=owner_id)
    context = _context(owner, "owner", owner.pk, owner=owner.name)
    return render(request, "findings/owner_report.html", context | {"owner": owner})


@require_POST
@login_required
@permission_required("search.add_check", raise_exception=True)
def host_check(request: HttpRequest, name: str) -> HttpResponse:
    return redirect(check_host(find_host(name), request.user))


@require_POST
@login_required
@permission_required("search.add_check", raise_exception=True)
def target_check(request: HttpRequest, target_id: int) -> HttpResponse:
    target = get_object_or_404(covered_targets(), id=target_id)
    return _check(request, target, reverse("target-report", args=[target.pk]))


@require_POST
@login_required
@permission_required("search.add_check", raise_exception=True)
def owner_check(request: HttpRequest, owner_id: int) -> HttpResponse:
    owner = get_object_or_404(Owner, id=owner_id)
    return _check(request, owner, reverse("owner-report", args=[owner.pk]))


def _check(request: HttpRequest, subject: Subject, report_url: str) -> HttpResponse:
    ids = findings_of(subject).exclude(state__in=DECIDED).values_list("id", flat=True)
    return redirect(check_chosen(list(ids), request.user, report_url))


@require_safe
def summary(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {
        "owners": [*Owner.objects.values_list("name", flat=True), NO_OWNER],
        "this_month": str(Month.of(now())),
    }
    try:
        found = summarise(request.GET.get("month"), request.GET.get("owner"))
    except QueryError as error:
        return render(request, "findings/summary.html", context | {"error": error}, status=400)
    context |= {"summary": found, "chart": chart_of(found.trend), "has_links": True}
    return render(request, "findings/summary.html", context)
