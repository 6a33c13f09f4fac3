"""The search page."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from search.backends.groups import search_groups
from search.backends.searches import search
from search.models import Observation
from search.query.describe import describe
from search.query.errors import QueryError
from search.query.filters import SearchFilters
from search.query.paging import DEFAULT_SORT, SORTS
from search.query.params import filter_params, query_from, selected_facets
from search.query.reader import Query
from search.results.cards import cards_of
from search.results.facet_panel import facet_panel, search_url
from search.values.text import printable, storable

PAGE_SIZE = 20

_FACETS_PLACEHOLDER = "<!-- facets -->"


@require_safe
def search_page(request: HttpRequest) -> HttpResponseBase:
    given = request.GET
    text, sort, group = (
        given.get("q", ""),
        given.get("sort") or DEFAULT_SORT,
        given.get("group", ""),
    )
    context: dict[str, Any] = {
        "q": storable(text),
        "sort": sort,
        "sorts": SORTS,
        "group": storable(group),
        "filters": SearchFilters(given),
    }
    try:
        query, cursor = query_from(given), given.get("cursor", "")
        context["chosen"] = [
            (name, value, describe(condition), search_url(given, drop=(name, value)))
            for name, value, condition in selected_facets(given)
        ]
        sizes = None
        if group:
            results, sizes = search_groups(query, group, sort=sort, cursor=cursor, limit=PAGE_SIZE)
        else:
            results = search(query, sort=sort, cursor=cursor, limit=PAGE_SIZE)
        cards = cards_of(results.records)
    except QueryError as error:
        context |= {"error": error, "excerpt": _excerpt(text, error.position)}
        return render(request, "search/search.html", context, status=400)
    for card, size in zip(cards, sizes or (), strict=False):
        card.link_to_group(group, size, given)
    context |= {
        "query": query,
        "results": results,
        "query_with_past": f"+({text}) +status:any"
        if query.is_leakix_style
        else f"{text} status:any",
        "cards": cards,
        "narrowing": filter_params(given).urlencode(),
        "is_front": bool(cards) and not (filter_params(given) or cursor),
        "index_is_empty": not cards and not Observation.objects.exists(),
        "has_samples": Observation.objects.filter(is_sample=True).exists(),
    }
    if not cards:
        return render(request, "search/search.html", context)
    page = render_to_string("search/search.html", context, request)
    parts = _cards_first(page, request, query, context["is_front"])
    # nginx would otherwise hold the cards back until the facets had come.
    return StreamingHttpResponse(parts, headers={"X-Accel-Buffering": "no"})


def _cards_first(page: str, request: HttpRequest, query: Query, is_front: bool) -> Iterator[str]:
    """Send the page in two parts, so that the cards show while the facets are counted."""
    before, _, after = page.partition(_FACETS_PLACEHOLDER)
    yield before
    yield facet_panel(request.GET, query, is_front=is_front) + after


def _excerpt(text: str, position: int | None) -> list[str] | None:
    """Split the query into the text before, at and after the position of an error."""
    if position is None:
        return None
    before, rest = text[max(0, position - 60) : position], text[position : position + 60]
    word, space, after = rest.partition(" ")
    return [printable(before), printable(word) or " ", printable(space + after)]
