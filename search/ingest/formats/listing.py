"""Read one saved page of a directory listing, in HTML, JSON or XML."""

import re
from collections.abc import Iterator

from django.conf import settings

from search.ingest.context import Unreadable
from search.ingest.paths import base_url_of
from search.ingest.source import Source
from search.listings import ListingReader
from search.values.hashes import Hashes
from search.values.record import Record
from search.values.sizes import format_size

ETAG_NOTE = "an ETag is taken as MD5, which under KMS it is not"

_JSON = re.compile(
    r'\s*\[\s*\{(?=[^{}]*"name"\s*:)[^{}]*"(?:is_?dir"|type"\s*:\s*"(?:file|dir))', re.I
)


def recognises(head: str) -> bool:
    return head.lstrip().startswith("<") or bool(_JSON.match(head))


def read(source: Source) -> Iterator[Record]:
    context = source.context
    reader = ListingReader(base_url_of(source, "a saved listing"), context.date_order)
    stream, size = source.as_utf8(keeps_bytes=True), 0
    while chunk := stream.read(2**16):
        if (size := size + len(chunk)) > settings.MAX_LISTING_BYTES:
            limit = format_size(settings.MAX_LISTING_BYTES)
            raise Unreadable(f"the page is over the limit of {limit} (FILESEARCH_MAX_LISTING_MB)")
        reader.feed(chunk)
    page = reader.finish()
    if not page.is_listing:
        raise Unreadable(page.problem or "it is not a listing of the directory at --base-url")
    for entry in page.entries:
        if entry.is_directory:
            source.skip("directories, whose own pages this file does not hold")
            continue
        if entry.md5 and not entry.md5_is_stated:
            context.note(f"{source.name}: {ETAG_NOTE}")
        yield Record(
            url=entry.url,
            hashes=Hashes(md5=entry.md5),
            size=entry.size,
            size_is_exact=entry.size_is_exact,
            modified=entry.modified,
            modified_is_exact=entry.modified_is_exact,
            first_seen=context.started,
            last_seen=context.started,
            is_dated=False,
            source=source.name,
        )
    if page.unread_dates:
        context.note(f"{source.name}: dates left unknown: {page.unread_dates:,}; see --date-order")
    if page.further_pages:
        context.note(f"{source.name}: the listing goes on in further pages, which are not here")
    for gap in filter(None, [*page.unused_rows, page.problem]):
        context.report_gap(source.name, f"missed: {gap}")
