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
    file_format = request.GET.get("format") or "csv"
    if file_format not in FORMATS:
        raise QueryError(f"Unknown format {quoted(file_format)}", advice="Use csv, jsonl or urls.")
    records = all_matches(query_from(request.GET), sort=request.GET.get("sort", ""))
    return download("files", file_format, FORMATS[file_format](records))
