"""Pages for components, their advisories, and the files whose components are not known."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from search.components import freshness, services
from search.components.descriptions import describe
from search.components.filtersets import CopyFilters, find_gaps, gap_parameters, select
from search.components.services import Status
from search.ecosystems import ECOSYSTEMS
from search.models import ComponentCopy, Owner
from search.monitoring.ownership import NO_OWNER
from search.query.errors import QueryError
from search.values.text import printable, storable

_ROWS_PER_PAGE = 50
_VERSIONS_SHOWN = 200


def render_list(
    request: HttpRequest, template: str, context: dict[str, Any], **fixed: str
) -> HttpResponse:
    """Render a page with a list of copies. `fixed` holds the filters that its address sets."""
    context = context | {"filters": _filter_form(request, fixed)}
    try:
        context |= _list_context(request, fixed)
    except QueryError as error:
        return render(request, template, context | {"error": error}, status=400)
    return render(request, template, context)


def _list_context(request: HttpRequest, fixed: Mapping[str, str]) -> dict[str, Any]:
    given = {name: text for name in CopyFilters.base_filters if (text := request.GET.get(name))}
    given |= fixed
    if (status := given.get("status")) and status not in Status.values:
        raise QueryError("Unknown status", advice=f"Use one of: {', '.join(Status.values)}.")
    selection = select(given | {"status": ""})
    counts, copies = services.count_by_status(selection.copies), selection.copies
    if status:
        copies = services.with_status(copies).filter(status=status)
    paginator = Paginator(services.ordered_ids(copies), _ROWS_PER_PAGE)
    paginator.count = counts[Status(status)] if status else sum(counts.values())
    page = paginator.get_page(request.GET.get("page"))
    return {
        "selection": selection,
        "coverage": freshness.coverage(),
        "counts": counts,
        "total": sum(counts.values()),
        "page": page,
        "copies": services.copies_of(page),
        "parameters": urlencode(given),
        "gap_parameters": urlencode(gap_parameters(given)),
    }


def _filter_form(request: HttpRequest, fixed: Mapping[str, str]) -> forms.Form:
    form: forms.Form = CopyFilters(request.GET, ComponentCopy.objects.none()).form
    form.is_bound, form.auto_id = False, "filter_%s"
    form.initial = {name: printable(text or "") for name, text in request.GET.dict().items()}
    owners = [*Owner.objects.values_list("name", flat=True), NO_OWNER, request.GET.get("owner", "")]
    choices = {"": "Any"} | {name: printable(name) for name in owners if name}
    form.fields["owner"].widget = forms.Select(choices=list(choices.items()))
    form.initial["owner"] = request.GET.get("owner")
    form.fields["version"].widget.attrs["placeholder"] = ">=1.26,<1.26.5"
    form.order_fields(["ecosystem", "name", "version", "host", "owner"])
    for name in fixed:
        del form.fields[name]
    return form


@require_safe
def components(request: HttpRequest) -> HttpResponse:
    return render_list(request, "components/list.html", {})


@require_safe
def component(request: HttpRequest, ecosystem: str, name: str) -> HttpResponse:
    if ecosystem not in ECOSYSTEMS:
        raise Http404
    versions = services.versions_of(ecosystem, name := storable(name))
    context = {
        "ecosystem": ECOSYSTEMS[ecosystem],
        "name": name,
        "versions": versions[:_VERSIONS_SHOWN],
        "more_versions": len(versions[_VERSIONS_SHOWN:]),
    }
    return render_list(
        request, "components/component.html", context, ecosystem=ecosystem, name=name
    )


@require_safe
def advisory(request: HttpRequest, advisory_id: str) -> HttpResponse:
    records = services.advisories_named(advisory_id := storable(advisory_id))
    selection = select({"advisory": advisory_id})
    paginator = Paginator(services.ordered_ids(selection.copies), _ROWS_PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    context = {
        "advisory_id": next(
            (each.osv_id for each in records if each.osv_id.lower() == advisory_id.lower()),
            advisory_id,
        ),
        "records": [describe(each) for each in records],
        "is_withdrawn": records and all(each.withdrawn is not None for each in records),
        "is_sample": records and all(each.is_sample for each in records),
        "selection": selection,
        "coverage": freshness.coverage(),
        "page": page,
        "copies": [copy.under(records) for copy in services.copies_of(page)],
        "parameters": urlencode({"advisory": advisory_id}),
    }
    return render(request, "components/advisory.html", context, status=200 if records else 404)


@require_safe
def gaps(request: HttpRequest) -> HttpResponse:
    page = Paginator(find_gaps(request.GET), _ROWS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "gaps": services.gaps_of(page),
        "is_filtered": bool(request.GET.keys() - {"page"}),
    }
    return render(request, "components/gaps.html", context)
