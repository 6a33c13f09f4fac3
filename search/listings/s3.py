"""Parse S3's ListBucketResult, in versions 1 and 2."""

from typing import Any
from urllib.parse import parse_qs, unquote_to_bytes

from search.listings.entries import Entry
from search.listings.xml import XmlReader, bytes_of, texts_in
from search.values.hashes import kind_of_hash
from search.values.urls import Url

_PAGING = {"marker", "continuation-token"}


class S3Reader(XmlReader):
    def __init__(self, url: Url) -> None:
        super().__init__(url)
        # EncodingType may come last, so keys are interpreted at the end.
        self._objects: list[list[str]] = []
        self._prefixes: list[str] = []
        self._fields: dict[str, str] = {}

    def read_element(self, name: str, element: Any) -> None:
        inner = texts_in(element)
        if name == "Contents":
            self._objects.append(
                [inner.get(n, "") for n in ("Key", "Size", "LastModified", "ETag")]
            )
        elif name == "CommonPrefixes":
            self._prefixes.append(inner.get("Prefix", ""))
        else:
            self._fields[name] = element.text or ""

    def complete(self) -> None:
        for prefix in map(self._decoded, self._prefixes):
            name = prefix.rstrip(b"/").rpartition(b"/")[2]
            self.page.entries.append(
                Entry(self._listing_url("prefix", prefix), name, is_directory=True)
            )
        own_levels = self._decoded(self._fields.get("Prefix", "")).count(b"/")
        for text, size, time, tag in self._objects:
            # A key that ends in a slash only marks a folder.
            if (key := self._decoded(text)).endswith(b"/"):
                continue
            if entry := self.add_file(self.url.as_directory(), key, size, time):
                entry.levels_below = key.count(b"/") - own_levels
                if kind_of_hash(tag := tag.strip('"')) == "md5":
                    entry.md5 = bytes.fromhex(tag)
        if self._fields.get("IsTruncated", "").strip().lower() == "true":
            self._find_next_page()
        if "encoding-type" not in parse_qs(self.url.query) and "EncodingType" not in self._fields:
            self.page.safer_url = self.url_with({"encoding-type": "url"})

    def _find_next_page(self) -> None:
        last_names = [key for key, *_ in self._objects[-1:]] + self._prefixes[-1:]
        marker = self._decoded(self._fields.get("NextMarker", ""))
        if token := self._fields.get("NextContinuationToken"):
            self.page.further_pages.append(self._listing_url("continuation-token", token.encode()))
        elif marker := marker or max(map(self._decoded, last_names), default=b""):
            self.page.further_pages.append(self._listing_url("marker", marker))
        else:
            self.page.problem = "it is truncated, and does not say where to go on"
        self.page.is_truncated = bool(self.page.further_pages)

    def _decoded(self, key: str) -> bytes:
        is_encoded = self._fields.get("EncodingType") == "url"
        return unquote_to_bytes(bytes_of(key).replace(b"+", b" ")) if is_encoded else bytes_of(key)

    def _listing_url(self, name: str, value: bytes) -> Url:
        changes: dict[str, str | bytes] = {}
        if delimiter := self._fields.get("Delimiter"):
            changes["delimiter"] = self._decoded(delimiter)
        if name == "continuation-token":
            changes["list-type"] = "2"
        return self.url_with(changes | {name: value}, without=_PAGING)
