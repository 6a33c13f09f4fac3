"""What a directory's page lists."""

import re
from contextlib import suppress
from dataclasses import dataclass

from search.crawl.rows import Row, RowReader
from search.values import InvalidValue
from search.values.sizes import parse_size
from search.values.times import TIME_PATTERN, DateOrder, parse_time
from search.values.urls import Url, resolve

_TITLE = re.compile(r"\s*(?:index of|directory listing)\b", re.IGNORECASE)
_PARENT = re.compile(r"\W*(?:to )?parent directory\W*", re.IGNORECASE)
_SIZE = re.compile(r"(?<!\S)[0-9][0-9.,]*(?: ?(?:[KMGTP]i?B?|B|bytes))?(?!\S)", re.IGNORECASE)


@dataclass(slots=True)
class Entry:
    url: Url
    size: int | None = None
    size_is_exact: bool = True
    modified: int | None = None
    modified_is_exact: bool = False

    @property
    def is_directory(self) -> bool:
        return not self.url.name


class ListingReader:
    """Feed it a page. The entries are the links to direct children of the page's directory."""

    def __init__(self, url: Url) -> None:
        self._directory = url.as_directory()
        self._rows = RowReader(self._read_row)
        self._entries: dict[Url, Entry] = {}
        self._has_listing_marks = False

    def feed(self, chunk: bytes) -> None:
        self._rows.feed(chunk)

    def close(self) -> None:
        self._rows.close()

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    @property
    def is_listing(self) -> bool:
        """False for an index page or an error page, whose links are not ours to follow."""
        return self._has_listing_marks or any(map(_TITLE.match, self._rows.headings))

    def _read_row(self, row: Row) -> None:
        children = {url: None for link in row.links if (url := self._child(link.href))}
        self._has_listing_marks |= any(_PARENT.fullmatch(link.text) for link in row.links)
        for url in children:
            entry = self._entries.setdefault(url, Entry(url))
            if len(children) == 1:
                _read_columns("".join(row.text), entry)
                self._has_listing_marks |= None not in (entry.modified, entry.size)

    def _child(self, href: str) -> Url | None:
        try:
            url = resolve(self._directory, href)
        except ValueError:
            return None
        if url.query or not self._directory.contains(url):
            return None
        name = url.path[len(self._directory.directory) :].removesuffix(b"/")
        return url if name and b"/" not in name else None


def _read_columns(text: str, entry: Entry) -> None:
    if time := TIME_PATTERN.search(text):
        with suppress(InvalidValue):
            order = DateOrder.MONTH_FIRST if time["half"] else None
            entry.modified, _, entry.modified_is_exact = parse_time(time[0], order)
        text = f"{text[: time.start()]}\t{text[time.end() :]}"
    if not entry.is_directory and (size := _SIZE.search(text)):
        with suppress(InvalidValue):
            entry.size, entry.size_is_exact = parse_size(size[0])
