"""Stream lines of text as a file to download."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from django.http import StreamingHttpResponse

from search.query.errors import QueryError

WARNINGS_HEADER = "X-Filesearch-Warnings"

_FILE_TYPES = {
    "csv": ("csv", "text/csv; charset=utf-8"),
    "cyclonedx": ("cdx.json", "application/vnd.cyclonedx+json"),
    "jsonl": ("jsonl", "application/x-ndjson"),
    "sarif": ("sarif", "application/sarif+json"),
    "table": ("txt", "text/plain; charset=utf-8"),
    "urls": ("txt", "text/plain; charset=utf-8"),
}
_LINES_PER_CHUNK = 500


def download(
    name: str, file_format: str, lines: Iterator[str], warnings: Sequence[str] = ()
) -> StreamingHttpResponse:
    chunks = iter(lambda: "".join(islice(lines, _LINES_PER_CHUNK)), "")
    # Make the first chunk now, while an error can still become an error response.
    first = next(chunks, "")
    extension, media_type = _FILE_TYPES[file_format]
    headers = {"Content-Disposition": f'attachment; filename="{name}.{extension}"'}
    if warnings:
        # A warning can quote the query, and a header is one line of ASCII.
        headers[WARNINGS_HEADER] = json.dumps(warnings)
    return StreamingHttpResponse(
        chain([first], _with_failure_line(chunks)), media_type, headers=headers
    )


def _with_failure_line(chunks: Iterator[str]) -> Iterator[str]:
    """Pass the chunks on. After an error, add a last line that says so, and fail the transfer."""
    try:
        yield from chunks
    except Exception as error:
        cause = error if isinstance(error, QueryError) else "The server failed."
        yield f"INCOMPLETE: this export broke off here. {cause}\n"
        raise
