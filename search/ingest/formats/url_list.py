"""Read a list of URLs, one on each line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

from search.ingest.rows import read_row
from search.ingest.source import Source, first_lines
from search.listings.links import is_page_of_listing
from search.values import InvalidValue
from search.values.record import Record
from search.values.urls import parse_url

_URL = re.compile(r'\s*"?([A-Za-z][A-Za-z0-9+]*://[^/]*)(.*?)"?\s*', re.DOTALL)
# No encoder leaves a space or a stray percent sign, and no fragment looks like a file's name.
_WAS_DECODED = re.compile(r"^[^?]*(?: |%(?![0-9A-Fa-f]{2}))|#[^#]*\.[A-Za-z0-9]{1,5}$")


NEEDS_HEADER = "more columns follow the URL, so the file needs a header that names them"


def has_more_columns(line: str) -> bool:
    return bool(re.search(r"\t|^[^?]*(?:/|\.\w{1,5})[,;](?:[0-9]+$|[^/]*[,;])", line.strip()))


def is_directory(url: str) -> bool:
    """Whether a URL is a directory, or one of its sort links or further pages."""
    with suppress(InvalidValue):
        return is_page_of_listing(parse_url(url))
    return False


def recognises(head: str) -> bool:
    return any(map(_URL.fullmatch, first_lines(head, 10)))


def read(source: Source) -> Iterator[Record]:
    context, has_begun = source.context, False
    for number, line in source.lines():
        if not line.strip() or line.startswith("#"):
            continue
        match = _URL.fullmatch(line)
        if not match and not has_begun and number < 10:
            context.note(f"{source.place(number)}: above the first URL, so skipped")
            continue
        has_begun, url = True, encoded(line, source)
        if match and has_more_columns(line):
            context.reject(source.place(number), NEEDS_HEADER)
        elif match and is_directory(url):
            source.skip("directories")
        elif record := read_row({"url": url}, context, source.place(number)):
            yield record


def encoded(line: str, source: Source) -> str:
    """Percent-encode a URL that a tool wrote decoded, with raw spaces, # and %."""
    match = _URL.fullmatch(line)
    if match and _WAS_DECODED.search(match[2]):
        source.context.note(
            f"{source.name}: some URLs are not percent-encoded, and are taken literally"
        )
        return match[1] + quote(match[2])
    return "".join(match.groups()) if match else line
