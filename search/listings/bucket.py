"""S3's ListBucketResult, in versions 1 and 2."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, unquote_to_bytes, urlencode

from lxml import etree

from search.listings.entries import Entry, Page
from search.values import InvalidValue
from search.values.hashes import kind_of_hash
from search.values.sizes import parse_size
from search.values.times import parse_time
from search.values.urls import Url

_PAGING = {"marker", "continuation-token"}


class BucketReader:
    def __init__(self, url: Url) -> None:
        self._url = url
        self._parser = etree.XMLPullParser(events=["end"], resolve_entities=False, no_network=True)
        # EncodingType may come last, so keys are interpreted at the end.
        self._objects: list[tuple[str, str, str, str]] = []
        self._prefixes: list[str] = []
        self._facts: dict[str, str] = {}
        self._is_broken = False

    def feed(self, chunk: bytes) -> None:
        try:
            if not self._is_broken:
                self._parser.feed(chunk)
        except etree.XMLSyntaxError:
            self._is_broken = True
        for _, element in self._parser.read_events():
            parent = element.getparent()
            if parent is not None and parent.getparent() is None:
                self._take(element)
                element.clear()
                while element.getprevious() is not None:
                    del parent[0]

    def _take(self, element: Any) -> None:
        inner = {_local_name(child): child.text or "" for child in element}
        match _local_name(element):
            case "Contents":
                key, size, time, tag = (
                    inner.get(n, "") for n in ("Key", "Size", "LastModified", "ETag")
                )
                self._objects.append((key, size, time, tag))
            case "CommonPrefixes":
                self._prefixes.append(inner.get("Prefix", ""))
            case name:
                self._facts[name] = element.text or ""

    def finish(self, *, is_whole: bool) -> Page:
        try:
            self._parser.close()
        except etree.XMLSyntaxError:
            self._is_broken = True
        page = Page(
            is_listing=True, problem="its XML is broken or cut short" if self._is_broken else None
        )
        for prefix in map(self._decoded, self._prefixes):
            name = prefix.rstrip(b"/").rpartition(b"/")[2]
            page.entries.append(Entry(self._asking("prefix", prefix), name, is_directory=True))
        for key, *details in self._objects:
            # A key that ends in a slash only marks a folder.
            if key and not self._decoded(key).endswith(b"/"):
                try:
                    page.entries.append(self._file(self._decoded(key), *details))
                except InvalidValue:
                    page.problem = "it has keys that no URL can name"
        if self._facts.get("IsTruncated", "").strip().lower() == "true":
            page.is_truncated = True
            last = max([key for key, *_ in self._objects[-1:]] + self._prefixes[-1:], default="")
            if token := self._facts.get("NextContinuationToken"):
                page.further_pages.append(self._asking("continuation-token", token.encode()))
            elif marker := self._facts.get("NextMarker") or last:
                page.further_pages.append(self._asking("marker", self._decoded(marker)))
            else:
                page.is_truncated = False
                page.problem = "it is truncated, and does not say where to go on"
        return page

    def _decoded(self, key: str) -> bytes:
        is_encoded = self._facts.get("EncodingType") == "url"
        return unquote_to_bytes(key.replace("+", " ")) if is_encoded else key.encode()

    def _file(self, key: bytes, size: str, time: str, tag: str) -> Entry:
        bucket = self._url.as_directory()
        url = bucket.child(key)
        if url.path != bucket.path + key:
            raise InvalidValue("dot segments")
        entry = Entry(url, url.name, modified_is_exact=True)
        with suppress(InvalidValue):
            entry.size, entry.size_is_exact = parse_size(size)
        with suppress(InvalidValue):
            entry.modified = parse_time(time).seconds
        if kind_of_hash(tag := tag.strip('"')) == "md5":
            entry.md5 = bytes.fromhex(tag)
        return entry

    def _asking(self, name: str, value: bytes) -> Url:
        asked = parse_qsl(self._url.query, keep_blank_values=True)
        parameters: dict[str, str | bytes] = {k: v for k, v in asked if k not in _PAGING}
        if delimiter := self._facts.get("Delimiter"):
            parameters.setdefault("delimiter", self._decoded(delimiter))
        if name == "continuation-token":
            parameters["list-type"] = "2"
        return self._url._replace(query=urlencode(parameters | {name: value}, quote_via=quote))


def _local_name(element: Any) -> str:
    """The namespace differs between providers."""
    return str(element.tag).rpartition("}")[2]
