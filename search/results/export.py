"""The view that streams every match of a search."""

from django.http import HttpRequest, StreamingHttpResponse
from django.views.decorators.http import require_safe

from search.backends.searches import all_matches
from search.output import FORMATS
from search.query.errors import QueryError
from search.query.params import query_from
from search.values.text import quoted
from search.web.downloads import download


@require_safe
def export(request: HttpRequest) -> StreamingHttpResponse:
    chosen = request.GET.get("format") or "csv"
    if chosen not in FORMATS:
        raise QueryError(f"Unknown format {quoted(chosen)}", advice="Use csv, jsonl or urls.")
    records = all_matches(query_from(request.GET), sort=request.GET.get("sort", ""))
    return download("files", chosen, FORMATS[chosen](records))
