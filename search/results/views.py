"""The search page."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponseBase, QueryDict, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from search.backends.groups import GROUPINGS, count_groups, search_groups
from search.backends.router import Router
from search.backends.searches import search
from search.db.remembering import Memory, remembering
from search.models import Observation
from search.query.errors import QueryError, TooSlow
from search.query.filters import SearchFilters
from search.query.hints import hint_for
from search.query.paging import SORTS
from search.query.params import query_from
from search.query.reader import Query
from search.results.cards import cards_of
from search.results.facet_panel import facet_panel
from search.results.pasted import literal_search, may_exclude_itself
from search.results.position import position_of
from search.results.state import PageState, Pair
from search.values.text import printable

PAGE_SIZE = 20

_TEMPLATE = "search/search.html"
_FACETS_PLACEHOLDER = "<!-- facets -->"


class _FilterForm(NamedTuple):
    html: SafeString
    has_errors: bool


@require_safe
def search_page(request: HttpRequest) -> HttpResponseBase:
    state, cursor = PageState.of(request.GET), request.GET.get("cursor", "")
    context: dict[str, Any] = {
        "state": state,
        "sorts": SORTS,
        "hint": (hint := hint_for(state.text)),
        "corrected": hint and state.changed(q=hint.query),
        "filter_form": _filter_form(state.filters),
    }
    with remembering() as memory:
        try:
            query = query_from(request.GET)
            router = Router(query, gives_hint=False)
            context |= _results(state, query, router, cursor, request.GET.get("start", ""))
        except QueryError as error:
            context |= {
                "error": error,
                "excerpt": _excerpt(request.GET.get("q", ""), error.position),
            }
            context["literal"] = error.position is not None and literal_search(state)
            return render(request, _TEMPLATE, context, status=400)
    if not context["cards"]:
        return render(request, _TEMPLATE, context)
    page = render_to_string(_TEMPLATE, context, request)
    parts = _cards_first(page, memory, state, query, router, context["is_front"])
    # nginx would otherwise hold the cards back until the facets had come.
    return StreamingHttpResponse(parts, headers={"X-Accel-Buffering": "no"})


def _results(
    state: PageState, query: Query, router: Router, cursor: str, start: str
) -> dict[str, Any]:
    options: dict[str, Any] = {"sort": state.sort, "cursor": cursor, "limit": PAGE_SIZE}
    sizes: list[int] = []
    groups = None
    if state.group:
        results, sizes = search_groups(query, state.group, router=router, **options)
        with suppress(TooSlow):
            groups = count_groups(router, state.group)
    else:
        results = search(query, router=router, **options)
    cards = cards_of(results.records)
    for card, size in zip(cards, sizes, strict=False):
        card.link_to_group(size, state)
    with_past = (
        f"+({state.text}) +status:any" if query.is_leakix_style else f"{state.text} status:any"
    )
    position = position_of(results, start, PAGE_SIZE)
    if groups and position and not groups.is_exact:
        groups = groups._replace(total=max(groups.total, position.last))
    is_in_doubt = not results.count or may_exclude_itself(state.text)
    return {
        "position": position,
        "groups": groups,
        "literal": is_in_doubt and literal_search(state),
        "query": query,
        "results": results,
        "cards": cards,
        "with_past": state.changed(q=with_past.strip()),
        "grouped": {by: state.changed(group=by) for by in GROUPINGS},
        "is_front": bool(cards) and not (state.narrowing.pairs or cursor),
        "index_is_empty": not cards and not Observation.objects.exists(),
        "has_samples": Observation.objects.filter(is_sample=True).exists(),
    }


@lru_cache(maxsize=64)
def _filter_form(filters: tuple[Pair, ...]) -> _FilterForm:
    """Render the filter form, which takes longer than many a search and is usually blank."""
    form = SearchFilters(QueryDict(urlencode(filters))).form
    return _FilterForm(render_to_string("filter_fields.html", {"form": form}), bool(form.errors))


def _cards_first(
    page: str, memory: Memory, state: PageState, query: Query, router: Router, is_front: bool
) -> Iterator[str]:
    """Send the page in two parts, so that the cards show while the facets are counted."""
    before, _, after = page.partition(_FACETS_PLACEHOLDER)
    yield before
    with remembering(memory):
        panel = facet_panel(state, query, router, is_front=is_front)
    yield panel + after


def _excerpt(text: str, position: int | None) -> list[str] | None:
    """Split the query into the text before, at and after the position of an error."""
    if position is None:
        return None
    before, rest = text[max(0, position - 60) : position], text[position : position + 60]
    word, space, after = rest.partition(" ")
    return [printable(before), printable(word) or " ", printable(space + after)]
