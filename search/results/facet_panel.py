"""The facets and timeline beside the results, and the summary on the front page."""

from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import QueryDict
from django.template.loader import render_to_string
from django.urls import get_script_prefix

from search.backends import notices
from search.backends.facets import TITLES, Facets, facets
from search.backends.rule_counts import count_by_rule
from search.query.budget import facet_budget
from search.query.errors import QueryError
from search.query.reader import Query
from search.values.times import format_iso
from search.web.errors import DATABASE_FAILED, log_database_failure

_BAR_HEIGHT = 40


def search_url(
    parameters: QueryDict, *added: tuple[str, str], drop: tuple[str, str] | None = None
) -> str:
    """Return the URL of the first page of this search, with parameters added or dropped."""
    pairs = [(name, value) for name, values in parameters.lists() for value in values]
    kept = QueryDict(mutable=True)
    for name, value in dict.fromkeys([*pairs, *added]):
        if value and name != "cursor" and (name, value) != drop:
            kept.appendlist(name, value)
    return f"{get_script_prefix()}?{kept.urlencode(safe=':')}"


def facet_panel(parameters: QueryDict, query: Query, *, is_front: bool) -> str:
    """Render the panel, or the error that prevented counting."""
    context: dict[str, Any] = {"is_front": is_front}
    earlier_notice = notices.current()
    try:
        if is_front:
            rule_counts = count_by_rule(query, facet_budget())
            context["tallies"] = [count for count in rule_counts if count.files]
        found = facets(query, parameters.get("sort", ""))
    except QueryError as error:
        return render_to_string("search/facets.html", context | {"error": error})
    except (InterfaceError, OperationalError) as error:
        # The cards have been sent, so it is too late for another status.
        log_database_failure(error)
        return render_to_string("search/facets.html", context | {"error": DATABASE_FAILED})
    panels = [
        {
            "title": title,
            "more": found.distinct[name] - len(found.buckets[name]),
            "rows": [
                (
                    b,
                    search_url(parameters, ("with", b.term)),
                    search_url(parameters, ("without", b.term)),
                )
                for b in found.buckets[name]
            ],
        }
        for name, title in TITLES.items()
        if found.buckets[name] and not (is_front and name == "exposure")
    ]
    context |= {"facets": found, "panels": panels, "bars": _bars(parameters, found)}
    context["notice"] = notices.current().removesuffix(earlier_notice).strip()
    return render_to_string("search/facets.html", context)


def _bars(parameters: QueryDict, found: Facets) -> list[dict[str, Any]]:
    most, field = max((bar.files for bar in found.timeline), default=0), found.time_field
    bars = []
    for place, bar in enumerate(found.timeline):
        height = max(2, round(_BAR_HEIGHT * bar.files / most))
        ends = f"{field}:>={format_iso(bar.first)}", f"{field}:<={format_iso(bar.last)}"
        url = search_url(parameters, *(("with", end) for end in ends))
        bars.append(
            {"bar": bar, "x": 10 * place, "y": _BAR_HEIGHT - height, "height": height, "url": url}
        )
    return bars
