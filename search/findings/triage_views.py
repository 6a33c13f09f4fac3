"""The analyst's work list, one finding's page, and the page of patterns."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from search.backends.loading import load_records
from search.backends.suppression import exclude_suppressed
from search.findings import files, reconciler
from search.findings.component_details import advisory_warnings, component_context
from search.findings.decisions import Outcome, Snapshot, decide, summary_of
from search.findings.exposed import exposed_by
from search.findings.filtersets import STATES, FindingFilters, filter_findings
from search.findings.forms import DecisionForm, PatternForm
from search.findings.pattern_edits import add_pattern, remove_pattern
from search.findings.services import (
    Item,
    exclude_hidden,
    history_of,
    items_of,
    visible_findings,
    visible_ids,
)
from search.findings.tasks import check_chosen, queue_decision
from search.models import DecisionPattern, Finding, Observation, Owner, Rule
from search.monitoring.ownership import NO_OWNER
from search.query.errors import QueryError
from search.results.cards import cards_of
from search.values.text import counted, printable, whole_number

_ROWS_PER_PAGE = 50
_MOST_DECIDED_WITHOUT_JOB = 2000

_read_or_post = require_http_methods(["GET", "HEAD", "POST"])


def _refusal(request: HttpRequest) -> HttpResponse | None:
    """Check that whoever posts may do so."""
    if request.method != "POST":
        return None
    if not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    permission = "add_check" if request.POST.get("action") == "check" else "add_acceptance"
    if not request.user.has_perm(f"search.{permission}"):
        raise PermissionDenied
    return None


def _act(request: HttpRequest, ids: list[int], form: DecisionForm) -> HttpResponse | None:
    """Do what the form asks. Return None if it has errors to show."""
    here = request.get_full_path()
    if not ids:
        messages.error(request, "Nothing was done. Select some findings first.")
        return None
    if request.POST.get("action") == "check":
        return redirect(check_chosen(ids, request.user, here))
    if not form.is_valid():
        messages.error(request, "Nothing was done. The form says what is missing.")
        return None
    if len(ids) > _MOST_DECIDED_WITHOUT_JOB:
        return redirect(queue_decision(ids, form, request.user))
    outcomes = decide(ids, form.decision(), request.user)
    is_whole = not (outcomes[Outcome.STALE] or outcomes[Outcome.NOT_APPLICABLE])
    (messages.success if is_whole else messages.error)(request, summary_of(outcomes))
    return redirect(here)


def _form_context(request: HttpRequest, form: DecisionForm) -> dict[str, Any]:
    return {
        "form": form,
        "owners": list(Owner.objects.values_list("name", flat=True)),
        # After an error, the selection still rests on what was shown at first.
        "snapshot": request.POST.get("snapshot") or Snapshot.take(),
    }


@_read_or_post
def findings(request: HttpRequest) -> HttpResponse:
    if refusal := _refusal(request):
        return refusal
    form, state = DecisionForm(request.POST or None), request.GET.get("state") or "to-do"
    context = _form_context(request, form)
    context |= {"filters": _filter_form(request, context["owners"]), "state": state}
    try:
        if state not in STATES:
            raise QueryError("Unknown state", advice=f"Use one of: {', '.join(STATES)}.")
        in_any_state = filter_findings(
            Finding.objects.all(), request.GET.dict() | {"state": ""}, "any"
        )
    except QueryError as error:
        return render(request, "findings/list.html", context | {"error": error}, status=400)
    ticked = [number for text in request.POST.getlist("id") if (number := whole_number(text))]
    if request.method == "POST":
        scope = request.POST.get("scope")
        if scope == "page":
            ticked = [n for text in request.POST.getlist("shown") if (n := whole_number(text))]
        if scope == "all":
            in_state = exclude_suppressed(in_any_state.filter(state__in=STATES[state]))
            chosen = list(in_state.values_list("id", flat=True))
        else:
            chosen = visible_ids(ticked)
        if response := _act(request, chosen, form):
            return response

    listed = exclude_hidden(in_any_state)
    counts = Counter(dict(listed.order_by().values_list("state").annotate(Count("id"))))
    tabs = {name: sum(counts[each] for each in states) for name, states in STATES.items()}
    ids = listed.filter(state__in=STATES[state]).values_list("id", flat=True)
    paginator = Paginator(ids, _ROWS_PER_PAGE)
    paginator.count = tabs[state]
    page = paginator.get_page(request.GET.get("page"))
    # A finding on a suppressed file may have opened since the hidden ones were listed.
    visible = set(visible_ids(page))
    items = items_of(finding_id for finding_id in page if finding_id in visible)
    context |= {
        "tabs": tabs,
        "page": page,
        "items": items,
        "ticked": ticked,
        "is_behind": reconciler.is_behind(),
        "advisory_warnings": advisory_warnings(),
        "report_url": _report_url(request, items),
    }
    return render(request, "findings/list.html", context, status=400 if form.is_bound else 200)


def _report_url(request: HttpRequest, items: list[Item]) -> str | None:
    """Return the address of the report on the target, host or owner that the list is limited to."""
    if not items:
        return None
    finding, record = items[0]
    keys = {
        "target": whole_number(request.GET.get("target", "")),
        "host": record.url.host,
        "owner": finding.owner_id,
    }
    kind = next((kind for kind, key in keys.items() if key and request.GET.get(kind)), None)
    return reverse(f"{kind}-report", args=[keys[kind]]) if kind else None


def _filter_form(request: HttpRequest, owners: list[str]) -> forms.Form:
    """Return the filters for display, with a list to choose from where the values are known."""
    form: forms.Form = FindingFilters(request.GET, Finding.objects.none()).form
    form.is_bound, form.initial = False, request.GET.dict()
    rules = dict(Rule.objects.order_by("title").values_list("name", "title"))
    for name, known in (("rule", rules), ("owner", {n: n for n in (*owners, NO_OWNER)})):
        choices = {"": "Any", **known}
        choices.setdefault(given := request.GET.get(name, ""), given)
        labelled = [(value, printable(label)) for value, label in choices.items()]
        form.fields[name].widget = forms.Select(choices=labelled)
    form.fields["overdue"].widget = forms.CheckboxInput(
        check_test=lambda v: v in ("on", "1", "true")
    )
    form.auto_id = "filter_%s"
    return form


@_read_or_post
def finding(request: HttpRequest, finding_id: int) -> HttpResponse:
    if refusal := _refusal(request):
        return refusal
    form = DecisionForm(request.POST or None)
    context = _form_context(request, form)
    found = get_object_or_404(visible_findings(), id=finding_id)
    if request.method == "POST" and (response := _act(request, [found.pk], form)):
        return response
    [item] = items_of([found.pk])
    events = Paginator(found.events.order_by("-id"), _ROWS_PER_PAGE)
    page = events.get_page(request.GET.get("page"))
    context |= {
        "finding": item.finding,
        "record": item.record,
        "why": item.why,
        "secrets": exposed_by(item),
        "cards": cards_of([item.record]),
        "page": page,
        "history": history_of(page),
        **component_context(item.finding),
    }
    return render(request, "findings/finding.html", context, status=400 if form.is_bound else 200)


@require_safe
def file_findings(request: HttpRequest, observation_id: int) -> HttpResponse:
    """Where a card leads: a file's findings, and the form that raises it by hand."""
    rows = exclude_suppressed(Observation.objects.all(), "id")
    file = get_object_or_404(rows, id=observation_id)
    if not (records := load_records([file.pk])):
        raise Http404
    items = items_of(visible_ids(files.findings_at_url([file.pk])[file.pk]))
    is_served = files.states_of([file.pk])[file.pk].is_served
    wanted = [item for item in items if item.finding.rule_name == request.GET.get("rule")]
    if is_served and len(wanted) == 1 and wanted[0].record.id == file.pk:
        return redirect(wanted[0].finding)
    # A rule with no query and an advisory level reports components, and not files.
    rules = Rule.objects.filter(is_enabled=True).exclude(query="", advisory_level__gt="")
    context = {
        "record": records[file.pk],
        "cards": cards_of([records[file.pk]]),
        "items": items,
        "is_served": is_served,
        "rules": rules.order_by("title"),
    }
    return render(request, "findings/file.html", context)


@_read_or_post
def patterns(request: HttpRequest) -> HttpResponse:
    if refusal := _refusal(request):
        return refusal
    if "delete" in request.POST:
        pattern = get_object_or_404(DecisionPattern, id=whole_number(request.POST["delete"]) or 0)
        count = remove_pattern(pattern, request.user)
        messages.success(request, f"Deleted. It had decided {counted(count, 'finding')}.")
        return redirect("finding-patterns")
    initial = {"query": request.GET.get("q", ""), "rule": request.GET.get("rule")}
    form = PatternForm(request.POST or None, initial=initial)
    if form.is_valid():
        _, count = add_pattern(form.pattern(request.user))
        messages.success(request, f"Saved. It has decided {counted(count, 'finding')} so far.")
        return redirect("finding-patterns")
    rows = DecisionPattern.objects.select_related("rule").annotate(decided=Count("finding"))
    context = {"form": form, "patterns": rows.order_by("id")}
    return render(request, "findings/patterns.html", context, status=400 if form.is_bound else 200)
