"""Parse the JSON listings of nginx and Caddy."""

import codecs
import re
from typing import Any

import ijson

from search.listings.entries import Entry, Page, directory_of
from search.values import InvalidValue
from search.values.json_limits import CHUNK_BYTES, JsonLimits
from search.values.text import quoted
from search.values.urls import Url, resolve

# nginx passes a name's bytes through even if they are not UTF-8, which no JSON parser takes.
# They cross the parser as characters from the far end of a private-use plane.
_SHIFT = 0x10FE00 - 0xDC00
_HIDE = {code: code + _SHIFT for code in range(0xDC80, 0xDD00)}
_SHOW = {hidden: code for code, hidden in _HIDE.items()}


class JsonReader:
    def __init__(self, url: Url) -> None:
        self._directory = directory_of(url)
        self._page = Page(is_listing=True)
        self._items = ijson.sendable_list()
        self._parser = ijson.items_coro(self._items, "item")
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._limits = JsonLimits()
        self._is_broken = False

    def feed(self, chunk: bytes) -> None:
        for start in range(0, len(chunk), CHUNK_BYTES):
            self._feed(chunk[start : start + CHUNK_BYTES])

    def _feed(self, chunk: bytes) -> None:
        text = self._decoder.decode(chunk)
        if text and not self._is_broken:
            try:
                self._limits.check(chunk)
                self._parser.send((text if text.isascii() else text.translate(_HIDE)).encode())
            except (ijson.JSONError, UnicodeError, InvalidValue):
                self._is_broken = True
        for item in self._items:
            self._limits.restart()
            try:
                self._read_item(item)
            except ValueError:
                name = item.get("name", item) if isinstance(item, dict) else item
                self._page.unused_rows.append(f"{quoted(name)} is not a file of this directory")
        self._items.clear()

    def finish(self, *, is_whole: bool) -> Page:
        try:
            self._parser.close()
        except ijson.JSONError:
            self._is_broken = True
        if self._is_broken:
            self._page.problem = "its JSON is broken or cut short"
        elif self._page.unused_rows and not self._page.entries:
            self._page.problem = "its items are not files of this directory"
        self._page.is_listing = bool(self._page.entries) or not self._page.problem
        return self._page

    def _read_item(self, item: Any) -> None:
        # Caddy 1 wrote IsDir and ModTime where Caddy 2 writes is_dir and mod_time.
        values = (
            {k.lower().replace("_", ""): v for k, v in item.items()}
            if isinstance(item, dict)
            else {}
        )
        name = values.get("name")
        if not isinstance(name, str) or not values.keys() & {"isdir", "mtime"}:
            raise ValueError
        if isinstance(values.get("url"), str):
            url = resolve(self._directory, values["url"])
        else:
            url = self._directory.child(name.translate(_SHOW).encode("utf-8", "surrogateescape"))
        child = url.path.removeprefix(self._directory.path).removesuffix(b"/")
        if not self._directory.contains(url) or not re.fullmatch(b"[^/]+", child):
            raise ValueError
        is_directory = values.get("isdir") is True or values.get("type") == "directory"
        entry = Entry(url.as_directory() if is_directory else url, child, is_directory)
        time = values.get("mtime") or values.get("modtime") or ""
        self._page.add(entry, str(values.get("size")), str(time))
