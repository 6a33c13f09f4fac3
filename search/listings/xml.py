"""The base of the XML listing parsers, which read elements as they arrive."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from lxml import etree

from search.listings.entries import Entry, Page
from search.values import InvalidValue
from search.values.text import quoted
from search.values.urls import Url

# Servers write a name's control characters and stray bytes though XML cannot hold them. Each
# crosses the parser as a character from the far end of a private-use plane.
_SHIFT = 0x10FE00
_UNPARSABLE = re.compile(
    r"&#(?:x0*(1?[0-9a-fA-F])|0*([12]?[0-9]|3[01]));|[\0-\x08\x0b\x0c\x0e-\x1f\udc80-\udcff]"
)
_SHOW = {_SHIFT + code: code if code < 0x80 else 0xDC00 + code for code in range(256)}


class XmlReader:
    """Streams an XML listing. Subclasses implement `read_element`, and optionally `complete`."""

    item_depth = 1
    """The root's children are at 1. Elements above this depth are taken too, once emptied."""

    def __init__(self, url: Url) -> None:
        self.url, self.page = url, Page(is_listing=True, is_announced=True)
        self._parser = etree.XMLPullParser(events=["end"], resolve_entities=False, no_network=True)
        self._unfinished = b""
        self._is_broken = False

    def read_element(self, name: str, element: Any) -> None:
        raise NotImplementedError

    def complete(self) -> None:
        """Called after the last element."""

    def feed(self, chunk: bytes) -> None:
        # No character and no reference runs across a tag's end.
        whole, end, self._unfinished = (self._unfinished + chunk).rpartition(b">")
        text = _UNPARSABLE.sub(_hidden, (whole + end).decode("utf-8", "surrogateescape"))
        try:
            if not self._is_broken:
                self._parser.feed(text.encode())
        except etree.XMLSyntaxError:
            self._is_broken = True
        for _, element in self._parser.read_events():
            if 0 < sum(1 for _ in element.iterancestors()) <= self.item_depth:
                self.read_element(local_name(element), element)
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def finish(self, *, is_whole: bool) -> Page:
        try:
            self._parser.close()
        except etree.XMLSyntaxError:
            self._is_broken = True
        self.complete()
        if self._is_broken:
            self.page.problem = "its XML is broken or cut short"
        return self.page

    def add_file(self, directory: Url, path: bytes, size: str, time: str) -> Entry | None:
        """Add a file to the page. If no URL can name it, report the row and return None."""
        with suppress(InvalidValue):
            url = directory.child(path)
            if url.name and url.path == directory.path + path:
                self.page.add(entry := Entry(url, url.name), size, time)
                return entry
        self.report_unused(path)
        return None

    def report_unused(self, path: bytes) -> None:
        name = quoted(path.decode("utf-8", "surrogateescape"))
        self.page.unused_rows.append(f"no URL can name the entry {name}")

    def url_with(self, changes: dict[str, str | bytes], without: Collection[str] = ()) -> Url:
        """Return the page's own URL with changed parameters."""
        asked = parse_qsl(self.url.query, keep_blank_values=True, encoding="latin-1")
        kept = {name: value.encode("latin-1") for name, value in asked if name not in without}
        return self.url._replace(query=urlencode(kept | changes, quote_via=quote))


def _hidden(match: re.Match[str]) -> str:
    code = int(match[1], 16) if match[1] else int(match[2]) if match[2] else ord(match[0]) & 0xFF
    return chr(_SHIFT + code)


def bytes_of(text: str | None) -> bytes:
    """Return an element's text as the bytes that the server wrote."""
    return (text or "").translate(_SHOW).encode("utf-8", "surrogateescape")


def local_name(element: Any) -> str:
    """Return an element's tag without the namespace, which differs between providers."""
    return str(element.tag).rpartition("}")[2]


def texts_in(element: Any) -> dict[str, str]:
    """Map the tag of each element inside this one to its text. The first of a tag wins."""
    return {local_name(inner): inner.text or "" for inner in reversed([*element.iterdescendants()])}
