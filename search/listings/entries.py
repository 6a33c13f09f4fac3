"""The result of parsing a listing: a page and its entries."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from search.values import InvalidValue
from search.values.sizes import parse_size
from search.values.times import parse_time
from search.values.urls import Url

_PAGE_NAME = re.compile(rb"\.(?:[sx]?html?|php\d?|aspx?|jsp|cgi|cfm|pl|py)$", re.IGNORECASE)
_BLOCK_BYTES = 4096
EXTENSION = re.compile(rb"\.(?=[0-9]*[A-Za-z])[A-Za-z0-9]{1,8}$")


@dataclass(slots=True)
class Entry:
    """A file or a directory that a listing names."""

    url: Url
    name: bytes
    """Usually the end of the URL's path. A script may have it in the query string."""
    is_directory: bool = False
    size: int | None = None
    size_is_exact: bool = True
    modified: int | None = None
    modified_is_exact: bool = False
    md5: bytes | None = None
    md5_is_stated: bool = False
    """False for an ETag, which only looks like an MD5."""
    levels_below: int = 0
    """How far under the page's own directory it lies. A bucket lists every depth on one page."""
    may_be_directory: bool = False
    """Its row does not say which it is, and gives a size that a file system gives a directory."""

    @property
    def has_exact_size(self) -> bool:
        return self.size is not None and self.size_is_exact


def is_size_of_directory(size: int | None) -> bool:
    return size is not None and size % _BLOCK_BYTES == 0 and size <= 4 * _BLOCK_BYTES


@dataclass
class Page:
    """One page of a listing, or a page that turned out not to be one."""

    entries: list[Entry] = field(default_factory=list)
    is_listing: bool = False
    """False for an index page or an error page, whose links are not ours to follow."""
    is_announced: bool = False
    """It says that it is a listing, and does not only look like one."""
    headings: list[str] = field(default_factory=list)
    further_pages: list[Url] = field(default_factory=list)
    is_truncated: bool = False
    """It says for certain that more is to come."""
    unread_dates: int = 0
    problem: str | None = None
    """Why the entries may not be all."""
    unused_rows: list[str] = field(default_factory=list)
    """A message for each row that looks like an entry, but leads to none."""
    safer_url: Url | None = None
    """Gives the same page with its names encoded, so that no name can break it."""

    def add(self, entry: Entry, size: str, time: str) -> None:
        """Add an entry with its size and time, as a JSON or XML listing writes them."""
        self.entries.append(entry)
        if not entry.is_directory:
            with suppress(InvalidValue):
                entry.size, entry.size_is_exact = parse_size(size)
        try:
            moment = parse_time(time)
        except InvalidValue:
            self.unread_dates += bool(time)
        else:
            entry.modified, entry.modified_is_exact = moment.seconds, moment.has_zone


def is_named_like_a_page(name: bytes) -> bool:
    return bool(_PAGE_NAME.search(name))


def directory_of(page: Url) -> Url:
    """The directory that a page is about: /pub/ for /pub/, /pub and /pub/index.php alike."""
    return (page._replace(name=b"") if is_named_like_a_page(page.name) else page).as_directory()
