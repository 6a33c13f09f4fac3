"""Resolve the links of a listing: to an entry, to another page of it, or to neither."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote_to_bytes

from search.listings.entries import EXTENSION, directory_of
from search.listings.rows import Link
from search.values.text import decode
from search.values.urls import Url, resolve

_NAMED_FOR_DIRECTORIES = {"dir", "directory", "folder", "dirpath", "cd"}
_DIRECTORY_KEYS = _NAMED_FOR_DIRECTORIES | {"path", "d", "p", "prefix"}
_FILE_KEYS = {"file", "filename", "download", "dl", "get"}
_PAGE_KEYS = {
    "page",
    "pg",
    "p",
    "pagenum",
    "paged",
    "offset",
    "start",
    "skip",
    "cursor",
    "after",
    "marker",
    "token",
}
_SORTING = re.compile(r"sort|order|^(?:c|o|n|m|s|d|view|limit|layout|per_?page|lang)$")
_ORDER_KEY = re.compile(r"(?:sort|order)\w*|limit|layout|per_?page")
_REORDERS = re.compile("sort|order")
_PATH_PARAMETER = re.compile(r";(?:jsessionid=[^/?#]*|type=[aid]$)", re.IGNORECASE)
_NEXT = re.compile(r"\W*(?:next|more|older)\b.*|[0-9]+|[>»›→]", re.IGNORECASE)
_NEVER_A_NAME = re.compile(r"\?|(?:mailto|javascript|tel):|#[\w-]*$", re.IGNORECASE)
_INDEX_PAGE = re.compile(rb"(?:index|default)\.\w+", re.IGNORECASE)
# A name between separators, as a title or a breadcrumb shows it: /pub/NAME/, "Index of NAME".
_NAME_IN_A_TITLE = (
    r"(?:^|(?<=[/\\])|(?<=[-–—|:/›»>•·] )|(?<= of )|(?<= for ))(?:{})(?=$|[/\\]| [-–—|/›»>•·])"
)


class LinkKind(Enum):
    CHILD = auto()
    """By its path, directly under the listing's directory."""
    SCRIPT = auto()
    """By a parameter of the page, such as ?dir=backup."""
    ELSEWHERE = auto()
    """By a path anywhere else, under a link that shows its name."""


class LinkTarget(NamedTuple):
    url: Url
    name: bytes
    kind: LinkKind
    is_directory: bool | None
    """None when the link alone does not tell."""
    shows_name: bool


def _parameters(query: str) -> dict[str, bytes]:
    pairs = parse_qsl(re.sub(r";(?=\w+=)", "&", query), keep_blank_values=True, encoding="latin-1")
    return {key.lower(): value.encode("latin-1") for key, value in pairs}


def is_page_of_listing(url: Url) -> bool:
    """Whether a URL is a directory's listing, in any sort order and on any page."""

    def chooses_page(key: str, value: bytes) -> bool:
        if len(key) == 1:
            return (len(value) == 1 and value.isalpha()) or (key, value.isdigit()) == ("f", True)
        is_number = key in _PAGE_KEYS - {"token"} and value.isdigit()
        return is_number or key in _NAMED_FOR_DIRECTORIES or bool(_ORDER_KEY.fullmatch(key))

    if url.name and not (url.query and _INDEX_PAGE.fullmatch(url.name)):
        return False
    return all(chooses_page(*pair) for pair in _parameters(url.query).items())


def _segments(value: bytes) -> list[bytes]:
    return [segment for segment in re.split(rb"[/\\]", value) if segment not in (b"", b".")]


def _clean_href(href: str) -> str:
    """Remove a session id from a link, and turn a Windows server's backslashes into slashes."""
    href = _PATH_PARAMETER.sub("", href) if ";" in href else href
    return href.replace("\\", "/") if href.startswith(("\\", ".\\")) else href


def _repaired_hrefs(href: str) -> Iterator[str]:
    """Yield what a link may mean if the server did not escape a name, or doubled a slash."""
    if _NEVER_A_NAME.match(href):
        return
    href = href.replace("#", "%23").replace("?", "%3F")
    yield href
    origin = re.match(r"https?://[^/]*|", href)
    assert origin
    path = re.sub("//+", "/", href[origin.end() :])
    # Without the dot, a name with a colon would be taken for a scheme.
    yield origin[0] + path if path.startswith("/") else f"./{path}"


def shows(text: str, name: bytes) -> bool:
    """Whether some text is a name, however a listing may cut or decorate it."""
    if text.encode() == name:
        return True
    wanted = b" ".join(name.split())
    for shown in (text.encode(), unquote_to_bytes(text)):
        shown = b" ".join(shown.replace(b"\xc2\xa0", b" ").split())
        if wanted in (shown, shown.strip(b"/@ "), shown.strip(b"[]/ ")):
            return True
        cut = re.fullmatch(rb"(.{4,}?)(?:\.\.>|\.\.\.|\xe2\x80\xa6)(.*?)/?", shown)
        if cut and wanted.startswith(cut[1]) and wanted.endswith(cut[2]):
            return True
    return False


class Links:
    """Resolves the links of one page, and collects its further pages."""

    def __init__(self, page: Url) -> None:
        self.page = page
        self.directory = directory_of(page)
        self.base = page if page.directory == self.directory.path else self.directory
        self.further_pages: dict[Url, None] = {}
        self._page_parameters = _parameters(page.query)
        paths = [self.directory.path, *self._page_parameters.values()]
        names = {" ".join(decode(name).split()) for path in paths for name in _segments(path)}
        own = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
        self._own_name = re.compile(_NAME_IN_A_TITLE.format(own or "(?!)"))

    def without_own_path(self, text: str) -> str:
        """Remove the names in this page's path, where a title or a breadcrumb shows them."""
        return self._own_name.sub("", text)

    def target(self, link: Link) -> LinkTarget | None:
        """Return the entry that a link leads to.

        A link is read as written, unless a repaired form leads to the very child that it shows.
        """
        href = _clean_href(link.href)
        written = self._target(self.base, href, link)
        if written and written.shows_name and written.kind is not LinkKind.ELSEWHERE:
            return written
        # A browser reads the links on a page with no final slash from the directory above.
        lacks_slash = self.page.name and self.base == self.directory
        for base in [self.base, self.page] if lacks_slash else [self.base]:
            for reading in _repaired_hrefs(href):
                meant = self._target(base, reading, link)
                if meant and meant.shows_name and meant.kind is LinkKind.CHILD:
                    return meant
        return written

    def url_of(self, link: Link) -> Url | None:
        with suppress(ValueError):
            return resolve(self.base, _clean_href(link.href))
        return None

    def is_navigation(self, link: Link) -> bool:
        """Whether a link with no target leads up, or to this listing in another order or page."""
        url = self.url_of(link)
        if url is None or url[:3] != self.page[:3] or link.href.startswith("#"):
            return False
        is_here_or_above = directory_of(url).contains(self.directory)
        if url.query and is_here_or_above and url not in self.further_pages:
            asked = {part for value in self._page_parameters.values() for part in _segments(value)}
            return all(
                _SORTING.search(key) or asked.issuperset(_segments(value))
                for key, value in _parameters(url.query).items()
            )
        return is_here_or_above

    def _target(self, base: Url, href: str, link: Link) -> LinkTarget | None:
        try:
            url = resolve(base, href)
        except ValueError:
            return None
        if url.query and self._is_this_script(url):
            return self._by_parameter(url, link)
        if url.path == self.page.path:
            return None
        path = url.path.removesuffix(b"/")
        if _INDEX_PAGE.fullmatch(url.name) and not _shown(link, url.name):
            # Generated sites link each directory by its index page.
            folder = url.directory.removesuffix(b"/")
            if not _shown(link, folder.rpartition(b"/")[2]):
                return None
            path = folder
        above, _, name = path.rpartition(b"/")
        shows_name, is_directory = _shown(link, name), (path != url.path) or None
        if not name or self.directory.path.startswith(path + b"/"):
            return None
        if above + b"/" == self.directory.path and url[:3] == self.page[:3]:
            if url.query and not (shows_name or self._only_sorts(url)):
                return None
            return LinkTarget(
                url._replace(query=""), name, LinkKind.CHILD, is_directory, shows_name
            )
        is_below = self.directory.contains(url) and path == url.path
        shows_name |= is_below and _shown(link, path.removeprefix(self.directory.path))
        if shows_name and (is_below or EXTENSION.search(url.name)):
            return LinkTarget(url, name, LinkKind.ELSEWHERE, False, True)
        if shows_name and not url.name:
            return LinkTarget(url, name, LinkKind.ELSEWHERE, True, True)
        return None

    def opaque_target(self, link: Link) -> LinkTarget | None:
        """Return the entry for a link that shows a file name but holds only an id: get.php?id=1."""
        name = link.texts[0].encode() if link.texts else b""
        url = self.url_of(link)
        if url and url.query and url != self.page and EXTENSION.search(name) and b"/" not in name:
            return LinkTarget(url, name, LinkKind.SCRIPT, False, True)
        return None

    def _is_this_script(self, url: Url) -> bool:
        return directory_of(url).path == self.directory.path or url.path == self.page.path

    def _only_sorts(self, url: Url) -> bool:
        return all(
            _SORTING.search(key) or not value for key, value in _parameters(url.query).items()
        )

    def _by_parameter(self, url: Url, link: Link) -> LinkTarget | None:
        changed = {
            key: value
            for key, value in _parameters(url.query).items()
            if _segments(value) != _segments(self._page_parameters.get(key, b""))
        }
        paging = {
            key
            for key in changed.keys() & _PAGE_KEYS
            if key != "p"
            or (changed[key].isdigit() and self._page_parameters.get(key, b"1").isdigit())
        }
        others = changed.keys() - paging
        says_next = any(map(_NEXT.fullmatch, link.texts))
        if paging and not any(
            key in _DIRECTORY_KEYS or (_REORDERS.search(key) and not says_next) for key in others
        ):
            self.further_pages[url] = None
            return None
        # A file's own key comes first, as in ?dir=backup&file=db.sql.
        for key in sorted(others, key=lambda key: (key not in _FILE_KEYS, key)):
            names_a_file = bool(EXTENSION.search(changed[key]))
            if _SORTING.search(key) and key not in _DIRECTORY_KEYS and not names_a_file:
                continue
            readings = zip(
                _decodings(changed[key]),
                _decodings(self._page_parameters.get(key, b"")),
                strict=False,
            )
            for value, asked in readings:
                here, there = _segments(asked), _segments(value)
                if not there or b".." in there or there[: len(here)] != here:
                    continue
                shows_name = _shown(link, there[-1])
                is_plain_step = key in _NAMED_FOR_DIRECTORIES and there[:-1] == here
                if (
                    (key in _FILE_KEYS and names_a_file)
                    or shows_name
                    or (is_plain_step and value.endswith(b"/") and len(changed) == 1)
                ):
                    return LinkTarget(
                        url, there[-1], LinkKind.SCRIPT, _is_directory(key, value), shows_name
                    )
        return None


def _is_directory(key: str, value: bytes) -> bool | None:
    if value.endswith(b"/") or key in _NAMED_FOR_DIRECTORIES:
        return True
    return False if key in _FILE_KEYS else not EXTENSION.search(value) or None


def _shown(link: Link, name: bytes) -> bool:
    return any(shows(text, name) for text in link.texts)


def _decodings(value: bytes) -> list[bytes]:
    """Return a parameter's value, and also its decoding, since some scripts use base64."""
    with suppress(ValueError):
        return [value, base64.b64decode(value.replace(b" ", b"+"), validate=True)]
    return [value]
