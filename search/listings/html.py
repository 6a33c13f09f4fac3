"""An HTML listing, by rules about links, rows and columns that hold for any server."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from search.listings.columns import NAME, date_order, read_columns, read_time
from search.listings.entries import Entry, Page
from search.listings.links import EXTENSION, Links, Target, Way, shows
from search.listings.rows import Link, Part, Row, RowReader
from search.values.urls import Url, resolve

_TITLE = re.compile(
    r"\bindex of\b|\b(?:directory|folder|file) (?:listing|index|contents)\b|\blisting directory\b"
    r"|\b(?:contents|listing|files) (?:of|for|within):? +[/<]|^\s*directory:? +/",
    re.IGNORECASE,
)
_PARENT = re.compile(r"\W*(?:to |up to )?(?:parent|higher level) (?:directory|folder)\W*", re.I)
_PARTS_AFTER_A_NAME = 6


@dataclass(slots=True)
class _Candidate:
    entry: Entry
    way: Way
    setting: int
    is_navigation: bool
    shows_name: bool
    time: str | None

    @property
    def has_columns(self) -> bool:
        return self.time is not None or self.entry.size is not None


class HtmlReader:
    def __init__(self, url: Url) -> None:
        self._links = Links(url)
        self._rows = RowReader(self._read_row)
        self._candidates: dict[tuple[Way, bytes], _Candidate] = {}
        self._has_parent_link = False

    def feed(self, chunk: bytes) -> None:
        self._rows.feed(chunk)

    def _read_row(self, row: Row) -> None:
        if self._rows.base:
            with suppress(ValueError):
                self._links.base = resolve(self._links.page, self._rows.base)
            self._rows.base = None
        found: list[tuple[int, Link, Target]] = []
        for index, part in enumerate(row):
            for link in part.cells:
                if isinstance(link, Link):
                    if target := self._links.target(link):
                        found.append((index, link, target))
                    else:
                        self._has_parent_link |= any(map(_PARENT.fullmatch, link.texts))
        if len({target.name for *_, target in found}) == 1 and len(row) < 20:
            _, link, target = max(found, key=lambda each: each[2].shows_name)
            self._add(target, link, row)
            return
        # Several entries share the row, so each has its own part and the bare ones after it.
        starts = [index for index, *_ in found]
        for place, (index, link, target) in enumerate(found):
            neighbours = found[max(0, place - 2) : place + 3]
            is_alone = all(t.name == target.name for i, _, t in neighbours if i == index)
            end = next((i for i in starts[place : place + 4] if i > index), len(row))
            parts = row[index : min(end, index + _PARTS_AFTER_A_NAME)]
            self._add(target, link, parts if is_alone else [Part([link])])

    def _add(self, target: Target, link: Link, parts: list[Part]) -> None:
        cells, shows_name = [], target.shows_name
        for cell in (cell for part in parts for cell in part.cells):
            if cell is link:
                cells.append(NAME)
            # A link that holds several things may hold the columns too.
            texts = [cell] if isinstance(cell, str) else cell.texts if cell.texts[1:] else []
            for text in texts:
                if not shows_name and shows(text, target.name):
                    shows_name = True
                elif isinstance(cell, str) or not shows(text, target.name):
                    cells.append(text)
        columns = read_columns(
            cells,
            next((part.machine_time for part in parts if part.machine_time), None),
            next((part.machine_size for part in parts if part.machine_size), None),
        )
        is_directory = target.is_directory
        if is_directory is None:
            # Icons and classes are often wrong, so they count only for a name with no extension.
            has_icon = any(part.looks_like_folder for part in parts)
            is_directory = (
                columns.says_directory
                or any(text.endswith("/") for text in link.texts[:1])
                or (has_icon and not EXTENSION.search(target.name))
            )
        entry = Entry(target.url, target.name, is_directory)
        if not is_directory:
            entry.size, entry.size_is_exact = columns.size, columns.size_is_exact
        new = _Candidate(
            entry, target.way, link.setting, link.is_navigation, shows_name, columns.time
        )
        old = self._candidates.get(key := (target.way, target.name))
        # An entry may also be linked from an icon or a banner. Its own row is the one to keep.
        if old is None or (new.has_columns, new.shows_name) > (old.has_columns, old.shows_name):
            self._candidates.pop(key, None)
            self._candidates[key] = new

    def finish(self, *, is_whole: bool) -> Page:
        self._rows.finish(is_whole=is_whole)
        is_announced = self._has_parent_link or self._is_titled_as_listing()
        chosen = self._choose(is_announced)
        order = date_order(candidate.time for candidate in chosen if candidate.time)
        for candidate in chosen:
            if candidate.time:
                entry = candidate.entry
                entry.modified, entry.modified_is_exact = read_time(candidate.time, order)
        if not (is_announced or _look_like_a_listing(chosen)):
            return Page()
        return Page([candidate.entry for candidate in chosen], True, [*self._links.further_pages])

    def _is_titled_as_listing(self) -> bool:
        path = self._links.directory.path.strip(b"/")
        for heading in self._rows.headings:
            shown = unquote_to_bytes(heading.strip())
            if b"/" in shown and path in (shown.strip(b"/"), b"".join(shown.split()).strip(b"/")):
                return True
        return any(map(_TITLE.search, [*self._rows.headings, *self._rows.opening.split("\n")]))

    def _choose(self, is_announced: bool) -> list[_Candidate]:
        """The entries among the links: those that look like one, and those set as they are."""
        candidates = [c for c in self._candidates.values() if c.has_columns or not c.is_navigation]
        children = {c.entry.name for c in candidates if c.way is Way.CHILD}
        by_script = {c.entry.name for c in candidates if c.way is Way.SCRIPT}
        # A script may keep its files anywhere. Otherwise a link to elsewhere is someone's banner.
        is_script = bool(self._links.page.query or self._links.page.name or by_script)
        takes_elsewhere = is_script and (is_announced or bool(by_script))
        candidates = [
            c
            for c in candidates
            if c.way is Way.CHILD
            or (c.way is Way.SCRIPT and c.entry.name not in children)
            or (
                c.way is Way.ELSEWHERE
                and (takes_elsewhere or (c.has_columns and not children))
                and c.entry.name not in children
                and c.entry.name not in by_script
            )
        ]
        settings = {c.setting for c in candidates if c.has_columns}
        settings |= {
            c.setting for c in candidates if c.shows_name and not (settings and _is_loose(c))
        }
        return [c for c in candidates if c.setting in settings or not settings]


def _is_loose(candidate: _Candidate) -> bool:
    """Where other entries have columns, a file with none is only being mentioned."""
    return not candidate.has_columns and not candidate.entry.is_directory


def _look_like_a_listing(candidates: list[_Candidate]) -> bool:
    """For a page that does not say it is one."""
    named = [c for c in candidates if c.shows_name]
    sized = [c for c in candidates if c.entry.size is not None]
    if any(c.time for c in sized) or any(c.has_columns or c.way is Way.SCRIPT for c in named):
        return True
    return len(sized) * 2 > len(candidates) >= 3 or len(named) == len(candidates) >= 3
