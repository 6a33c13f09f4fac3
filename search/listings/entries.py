"""What every kind of listing is read into."""

import re
from dataclasses import dataclass, field

from search.values.urls import Url

_PAGE_NAME = re.compile(rb"\.(?:[sx]?html?|php\d?|aspx?|jsp|cgi|cfm|pl|py)$", re.IGNORECASE)


@dataclass(slots=True)
class Entry:
    url: Url
    name: bytes
    """Usually the end of the URL's path. A script may have it in the query string."""
    is_directory: bool = False
    size: int | None = None
    size_is_exact: bool = True
    modified: int | None = None
    modified_is_exact: bool = False
    md5: bytes | None = None


@dataclass
class Page:
    entries: list[Entry] = field(default_factory=list)
    is_listing: bool = False
    """False for an index page or an error page, whose links are not ours to follow."""
    further_pages: list[Url] = field(default_factory=list)
    is_truncated: bool = False
    """It says for certain that more is to come."""
    unread_dates: int = 0
    problem: str | None = None
    """Why the entries may not be all."""


def directory_of(page: Url) -> Url:
    """The directory that a page is about: /pub/ for /pub/, /pub and /pub/index.php alike."""
    return (page._replace(name=b"") if _PAGE_NAME.search(page.name) else page).as_directory()
