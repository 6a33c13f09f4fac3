"""Parse Azure Blob Storage's EnumerationResults, for one container."""

import base64
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_to_bytes

from search.listings.entries import Entry
from search.listings.xml import XmlReader, bytes_of, local_name, texts_in
from search.values.text import quoted


class AzureReader(XmlReader):
    item_depth = 2
    _own_levels = 0

    def read_element(self, name: str, element: Any) -> None:
        if name == "Prefix":
            self._own_levels = (element.text or "").count("/")
        elif name == "NextMarker" and element.text:
            self.page.is_truncated = True
            self.page.further_pages.append(self.url_with({"marker": element.text}))
        elif name == "BlobPrefix":
            prefix = _name_in(element)
            url = self.url_with({"prefix": prefix}, without={"marker"})
            self.page.entries.append(Entry(url, prefix.rstrip(b"/").rpartition(b"/")[2], True))
        elif name == "Blob":
            self._read_blob(_name_in(element), texts_in(element))
        elif element.getparent().getparent() is not None:
            what = quoted(texts_in(element).get("Name", ""))
            self.page.unused_rows.append(f"{what} is not a blob; give the URL of a container")

    def _read_blob(self, path: bytes, properties: dict[str, str]) -> None:
        is_folder = (
            properties.get("ResourceType") == "directory"
            or properties.get("hdi_isfolder") == "true"
        )
        if is_folder or path.endswith(b"/"):
            return
        # Before 2009 the names were Size and LastModified.
        size = properties.get("Content-Length") or properties.get("Size", "")
        time = properties.get("Last-Modified") or properties.get("LastModified", "")
        if entry := self.add_file(self.url.as_directory(), path, size, time):
            entry.levels_below = path.count(b"/") - self._own_levels
            with suppress(ValueError):
                if len(md5 := base64.b64decode(properties.get("Content-MD5", ""))) == 16:
                    entry.md5, entry.md5_is_stated = md5, True


def _name_in(element: Any) -> bytes:
    for child in element:
        if local_name(child) == "Name":
            name = bytes_of(child.text)
            return unquote_to_bytes(name) if child.get("Encoded") == "true" else name
    return b""
