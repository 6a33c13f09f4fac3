"""Parse directory listings in HTML, JSON or XML, with no network or database."""

import re
from typing import Protocol

from search.listings.azure import AzureReader
from search.listings.entries import Page
from search.listings.html import HtmlReader
from search.listings.json_array import JsonReader
from search.listings.nginx_xml import NginxXmlReader
from search.listings.s3 import S3Reader
from search.values.times import DateOrder
from search.values.urls import Url

_HEAD_BYTES = 1024
_XML_ROOT = re.compile(rb"(?:<[?!][^>]*>\s*)*<(?:\w+:)?(\w+)")
_XML_READERS = {
    b"ListBucketResult": S3Reader,
    b"EnumerationResults": AzureReader,
    b"list": NginxXmlReader,
}


class _Reader(Protocol):
    def feed(self, chunk: bytes) -> None: ...

    def finish(self, *, is_whole: bool) -> Page: ...


class ListingReader:
    """Parses one page as it arrives. Servers mislabel pages, so the content decides the format."""

    def __init__(self, url: Url, date_order: DateOrder | None = None) -> None:
        self._url, self._date_order = url, date_order
        self._head = b""
        self._reader: _Reader | None = None

    def feed(self, chunk: bytes) -> None:
        if self._reader:
            self._reader.feed(chunk)
        else:
            self._head += chunk
            if len(self._head) >= _HEAD_BYTES:
                self._start()

    def _start(self) -> _Reader:
        head = self._head.removeprefix(b"\xef\xbb\xbf").lstrip()
        if re.match(rb"\[\s*[{\]]", head):
            self._reader = JsonReader(self._url)
        elif (root := _XML_ROOT.match(head)) and root[1] in _XML_READERS:
            self._reader = _XML_READERS[root[1]](self._url)
        else:
            self._reader = HtmlReader(self._url, self._date_order)
        self._reader.feed(head)
        return self._reader

    def finish(self, *, is_whole: bool = True) -> Page:
        """Return the page. If it was cut short, its last row may be too, and is left out."""
        return (self._reader or self._start()).finish(is_whole=is_whole)
