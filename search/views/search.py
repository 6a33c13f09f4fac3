from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from search.models import Observation
from search.query.errors import QueryError
from search.query.filters import SearchFilters
from search.query.paging import DEFAULT_SORT, SORTS
from search.query.reader import read_query
from search.query.run import search
from search.values.text import printable, storable
from search.views.cards import Card

PAGE_SIZE = 20


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    sort = request.GET.get("sort") or DEFAULT_SORT
    filters = SearchFilters(request.GET)
    context: dict[str, Any] = {
        "q": storable(text),
        "sort": sort,
        "sorts": SORTS,
        "filters": filters,
    }
    try:
        query = read_query(text).narrowed(filters.terms())
        results = search(query, sort=sort, cursor=request.GET.get("cursor", ""), limit=PAGE_SIZE)
    except QueryError as error:
        context |= {"error": error, "excerpt": _excerpt(text, error.position)}
        return render(request, "search/search.html", context, status=400)
    context |= {
        "query": query,
        "results": results,
        "query_with_past": f"+({text}) +status:any"
        if query.is_leakix_style
        else f"{text} status:any",
        "cards": [Card(record) for record in results.records],
        "index_is_empty": not results.records and not Observation.objects.exists(),
        "has_samples": Observation.objects.filter(is_sample=True).exists(),
    }
    return render(request, "search/search.html", context)


def _excerpt(text: str, position: int | None) -> list[str] | None:
    """The query before, at and after the place of an error."""
    if position is None:
        return None
    before, rest = text[max(0, position - 60) : position], text[position : position + 60]
    word, space, after = rest.partition(" ")
    return [printable(before), printable(word) or " ", printable(space + after)]
