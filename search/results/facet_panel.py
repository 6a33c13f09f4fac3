"""The facets and timeline beside the results, and the summary on the front page."""

from typing import NamedTuple

from django.db import InterfaceError, OperationalError

from search.backends import notices
from search.backends.facets import TITLES, Bucket, Facets, facets
from search.backends.router import Router
from search.backends.rule_counts import count_by_rule
from search.backends.timeline import Bar
from search.query.budget import facet_budget
from search.query.errors import QueryError
from search.query.reader import Query
from search.results.state import PageState
from search.values.times import format_iso
from search.web.errors import DATABASE_FAILED, log_database_failure
from search.web.macros import render_macro

_BAR_HEIGHT = 40


class _Panel(NamedTuple):
    title: str
    rows: list[tuple[Bucket, str, str]]
    """Each has the URLs that include and exclude it."""
    more: int


class _DrawnBar(NamedTuple):
    bar: Bar
    x: int
    y: int
    height: int
    url: str


def facet_panel(state: PageState, query: Query, router: Router, *, is_front: bool) -> str:
    """Render the panel, or the error that prevented counting."""
    earlier_notice, counts = notices.current(), None
    try:
        if is_front:
            counts = [count for count in count_by_rule(query, facet_budget()) if count.files]
        found = facets(query, state.sort, router)
    except QueryError as error:
        panel = render_macro("facets", "no_facets", error)
    except (InterfaceError, OperationalError) as error:
        # The cards have been sent, so it is too late for another status.
        log_database_failure(error)
        panel = render_macro("facets", "no_facets", DATABASE_FAILED)
    else:
        names = [n for n in TITLES if found.buckets[n] and not (is_front and n == "exposure")]
        panels = [_panel(state, found, name) for name in names]
        notice = notices.current().removesuffix(earlier_notice).strip()
        panel = render_macro("facets", "facet_panel", found, panels, _bars(state, found), notice)
    return render_macro("facets", "overview", counts) + panel if is_front else panel


def _panel(state: PageState, found: Facets, name: str) -> _Panel:
    rows = [
        (bucket, state.url_with(("with", bucket.term)), state.url_with(("without", bucket.term)))
        for bucket in found.buckets[name]
    ]
    return _Panel(TITLES[name], rows, found.distinct[name] - len(rows))


def _bars(state: PageState, found: Facets) -> list[_DrawnBar]:
    most, field = max((bar.files for bar in found.timeline), default=0), found.time_field
    bars = []
    for place, bar in enumerate(found.timeline):
        height = max(2, round(_BAR_HEIGHT * bar.files / most))
        ends = f"{field}:>={format_iso(bar.first)}", f"{field}:<={format_iso(bar.last)}"
        url = state.url_with(*(("with", end) for end in ends)) if bar.files else ""
        bars.append(_DrawnBar(bar, 10 * place, _BAR_HEIGHT - height, height, url))
    return bars
