"""Streaming every match."""

from collections.abc import Iterator
from itertools import chain, islice

from django.http import HttpRequest, StreamingHttpResponse
from django.views.decorators.http import require_safe

from search.output import FORMATS
from search.query.asking import query_from
from search.query.errors import QueryError
from search.query.run import all_matches
from search.values.text import quoted

_KINDS = {
    "csv": ("csv", "text/csv; charset=utf-8"),
    "jsonl": ("jsonl", "application/x-ndjson"),
    "urls": ("txt", "text/plain; charset=utf-8"),
}
_LINES_PER_CHUNK = 500


@require_safe
def export(request: HttpRequest) -> StreamingHttpResponse:
    chosen = request.GET.get("format") or "csv"
    if chosen not in FORMATS:
        raise QueryError(f"Unknown format {quoted(chosen)}", advice="Use csv, jsonl or urls.")
    records = all_matches(query_from(request.GET), sort=request.GET.get("sort", ""))
    return download("files", chosen, FORMATS[chosen](records))


def download(name: str, kind: str, lines: Iterator[str]) -> StreamingHttpResponse:
    chunks = iter(lambda: "".join(islice(lines, _LINES_PER_CHUNK)), "")
    # Until the first is made, an error can still be a proper answer.
    first = next(chunks, "")
    extension, media_type = _KINDS[kind]
    headers = {"Content-Disposition": f'attachment; filename="{name}.{extension}"'}
    return StreamingHttpResponse(
        chain([first], _marking_breaks(chunks)), media_type, headers=headers
    )


def _marking_breaks(chunks: Iterator[str]) -> Iterator[str]:
    try:
        yield from chunks
    except Exception as error:
        cause = error if isinstance(error, QueryError) else "The server failed."
        # No reader takes this line for a record. Raising then ends the transfer as a failed one.
        yield f"INCOMPLETE: this export broke off here. {cause}\n"
        raise
