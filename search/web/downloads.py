"""Streaming lines of text as a file to download."""

from collections.abc import Iterator
from itertools import chain, islice

from django.http import StreamingHttpResponse

from search.query.errors import QueryError

_KINDS = {
    "csv": ("csv", "text/csv; charset=utf-8"),
    "jsonl": ("jsonl", "application/x-ndjson"),
    "urls": ("txt", "text/plain; charset=utf-8"),
}
_LINES_PER_CHUNK = 500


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
