"""Find the possible entries in the rows of an HTML page, each with its size and time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from search.listings import columns
from search.listings.columns import Columns
from search.listings.entries import EXTENSION, Entry, is_named_like_a_page, is_size_of_directory
from search.listings.gaps import Gaps
from search.listings.links import LinkKind, Links, LinkTarget, shows
from search.listings.notices import Notices
from search.listings.rows import Block, Link, Part, Row, texts_of
from search.values.urls import Url

_MAX_PARTS_OF_ONE_ENTRY = 20
_PARTS_AFTER_A_NAME = 6
_COLUMN_GAP = re.compile(r"\s{2,}")


@dataclass(slots=True)
class Candidate:
    entry: Entry
    kind: LinkKind
    link: Link
    block: Block
    shows_name: bool
    time: str | None
    """As written. How to read it depends on the page's other times."""

    @property
    def has_columns(self) -> bool:
        return self.time is not None or self.entry.size is not None


class _Found(NamedTuple):
    part: int
    link: Link
    target: LinkTarget


class Candidates:
    def __init__(self, links: Links, gaps: Gaps, notices: Notices) -> None:
        self.by_name: dict[tuple[LinkKind, bytes | Url], Candidate] = {}
        self.headers: dict[Block, bool] = {}
        """The blocks in which a row names a listing's columns, and whether it names a time."""
        self._links, self._gaps, self._notices = links, gaps, notices
        self._block = Block()
        self._blocks_with_entries: set[Block] = set()
        self._size_column: tuple[int, str] | None = None
        self._time_column: int | None = None

    def read(self, row: Row, block: Block) -> None:
        self._block = block
        links = [
            (index, link, self._links.target(link))
            for index, part in enumerate(row)
            for link in part.cells
            if isinstance(link, Link)
        ]
        found = [_Found(index, link, target) for index, link, target in links if target]
        if not found:
            self._read_other(row, [link for _, link, _ in links])
            return
        self._blocks_with_entries.add(block)
        if row[0].column is None:
            for part in row:
                if prose := [c for c in part.cells if isinstance(c, str) and " " in c]:
                    self._notices.read(prose)
            if block.tag not in {"ul", "ol"}:
                self._read_unlinked_runs(row)
        for _, link, target in links:
            if not target and not any(
                text.encode().startswith(found[0].target.name) for text in link.texts
            ):
                self._gaps.read_link(link, Columns(), block)
        _, link, main = max(found, key=lambda each: each.target.shows_name)
        if len(row) < _MAX_PARTS_OF_ONE_ENTRY and all(_belongs_to(main, f.target) for f in found):
            # Where a script has a page about the file and also a download, the latter is the file.
            urls = [main.url, *(each.target.url for each in found)]
            url = max(urls, key=lambda url: url.file_name == main.name)
            self._add(main._replace(url=url), link, row)
            return
        # Several entries share the row, so each has its own part and the bare ones after it.
        for place, (index, link, target) in enumerate(found):
            near = found[max(0, place - 2) : place + 4]
            is_alone = all(each.target.name == target.name for each in near if each.part == index)
            end = next((each.part for each in near if each.part > index), len(row))
            parts = row[index : min(end, index + _PARTS_AFTER_A_NAME)]
            self._add(target, link, parts if is_alone else [Part([link])])

    def _read_other(self, row: Row, links: list[Link]) -> None:
        """Read a header, a notice, or an entry whose link does not hold its name."""
        is_in_table = row[0].column is not None
        for parts in [row] if is_in_table else ([part] for part in row):
            self._notices.read(texts_of(parts))
        if not self._block.tag:
            self._read_unlinked_runs(row)
        row = row[:_MAX_PARTS_OF_ONE_ENTRY]
        is_header = self._read_header(row)
        if not self._read_opaque(row):
            # A link's first text is a name, even if it looks like a size.
            name = next((link.texts[0] for link in links if link.texts), None)
            found = self._columns([text for text in texts_of(row) if text is not name], row)
            if found.has_any or not is_header:
                follows = self._block in self._blocks_with_entries or self._block in self.headers
                self._gaps.read_row(row, links, found, self._block, follows_entries=follows)
            else:
                for link in links:
                    self._gaps.read_link(link, found, self._block)

    def _read_unlinked_runs(self, row: Row) -> None:
        """Look for entries with no link on a page of <div>s, which is all one row."""
        lacks_time = False
        for run in _runs(row) if row[2:] else ():
            found = self._columns(texts_of(run), run)
            if any(isinstance(cell, Link) for cell in run[0].cells):
                lacks_time = not found.time
                continue
            # After a link with no time yet, the run is the rest of that entry's columns.
            if found.has_both and (run[0].is_clickable or not lacks_time):
                self._gaps.read_row(run, [], found, self._block, follows_entries=False)
            lacks_time &= not found.time

    def _read_header(self, row: Row) -> bool:
        """Note which columns hold the size and the time. Return whether the row is a header."""
        texts = [piece for text in texts_of(row) for piece in _COLUMN_GAP.split(text)]
        has_name = any(map(columns.is_name_heading, texts))
        has_size = any(columns.size_heading(text) is not None for text in texts)
        has_time = any(map(columns.is_time_heading, texts))
        if has_name and (has_size or has_time):
            self.headers[self._block] = has_time
        for part in (part for part in row if part.cells):
            text = " ".join(c if isinstance(c, str) else " ".join(c.texts) for c in part.cells)
            if part.column is None:
                continue
            if (unit := columns.size_heading(text.strip())) is not None:
                self._size_column = part.column, unit
            elif columns.is_modified_heading(text):
                self._time_column = part.column
        is_all_headings = all(part.is_header_cell for part in row if not part.is_blank)
        return has_size or is_all_headings or (has_name and (has_time or not texts[1:]))

    def _read_opaque(self, row: Row) -> bool:
        """Add a row with a size and a time as an entry, though its link does not hold its name."""
        for link in (cell for part in row for cell in part.cells if isinstance(cell, Link)):
            if target := self._links.opaque_target(link):
                found = self._columns(_cells(row, link, target)[0], row)
                if found.size is not None and found.time:
                    self._add(target, link, row, is_opaque=True)
                    return True
        return False

    def _columns(self, cells: list[str], parts: list[Part]) -> Columns:
        time = next((part.machine_time for part in parts if part.machine_time), None)
        size = next((part.machine_size for part in parts if part.machine_size), None)
        found = columns.read_columns(cells, time, size)
        if self._time_column is not None and not time:
            stated = columns.read_columns(_cells_at(parts, self._time_column), None, None).time
            if stated and stated not in (found.time or ""):
                found.time = stated
        if self._size_column and found.size_is_exact:
            # Among bare numbers, only the header can tell the size from a count.
            place, unit = self._size_column
            own = _cells_at(parts, place)
            if len(own) == 1 and (stated_size := columns.size_under_heading(own[0], unit)):
                found.size, found.size_is_exact = stated_size
        return found

    def _add(
        self, target: LinkTarget, link: Link, parts: list[Part], *, is_opaque: bool = False
    ) -> None:
        cells, shows_name = _cells(parts, link, target)
        found = self._columns(cells, parts)
        entry = Entry(target.url, target.name, _is_directory(target, link, parts, found))
        if not entry.is_directory:
            entry.size, entry.size_is_exact = found.size, found.size_is_exact
            entry.may_be_directory = target.is_directory is None and is_size_of_directory(
                found.size
            )
        new = Candidate(entry, target.kind, link, self._block, shows_name, found.time)
        # Files in other directories, or behind numbered links, can share a name.
        key = (
            target.kind,
            target.url if is_opaque or target.kind is LinkKind.ELSEWHERE else target.name,
        )
        old = self.by_name.get(key)
        # An entry may also be linked from an icon or a banner. Its own row is the one to keep.
        if old is None or (new.has_columns, new.shows_name) > (old.has_columns, old.shows_name):
            self.by_name.pop(key, None)
            self.by_name[key] = new


def _belongs_to(main: LinkTarget, other: LinkTarget) -> bool:
    """Whether another link in a row is about the same entry: its icon, or x.iso.md5."""
    is_action = main.shows_name and not other.shows_name and other.name.startswith(main.name + b".")
    return other.name == main.name or is_action


def _cells(parts: list[Part], link: Link, target: LinkTarget) -> tuple[list[str], bool]:
    """Return a row's texts without the name, and whether the row shows the name."""
    cells, shows_name = [], target.shows_name
    for cell in (cell for part in parts for cell in part.cells):
        if cell is link:
            cells.append(columns.NAME)
        # A link may hold the columns too, or each column may be a link to the entry.
        if isinstance(cell, str):
            texts = [cell]
        else:
            is_column = cell is not link and cell.href == link.href
            texts = cell.texts if cell.texts[1:] or is_column else []
        for text in texts:
            if not shows_name and shows(text, target.name):
                shows_name = True
            elif isinstance(cell, str) or not shows(text, target.name):
                cells.append(text)
    return cells, shows_name


def _runs(row: Row) -> Iterator[Row]:
    """Split a row before each part that has a link or a name."""
    run: Row = []
    for part in row:
        has_link = any(isinstance(cell, Link) for cell in part.cells)
        if run and (has_link or any(map(columns.name_in, texts_of([part], with_labels=True)))):
            yield run
            run = []
        run.append(part)
    yield run


def _cells_at(parts: list[Part], column: int) -> list[str]:
    return texts_of(part for part in parts if part.column == column)


def _is_directory(target: LinkTarget, link: Link, parts: list[Part], found: Columns) -> bool:
    if target.is_directory is not None:
        return target.is_directory
    if found.says_directory or any(text.endswith("/") for text in link.texts[:1]):
        return True
    # Icons and classes are often wrong, so they count only where nothing says otherwise.
    has_own_size = found.size is not None and not is_size_of_directory(found.size)
    is_like_a_file = (has_own_size and EXTENSION.search(target.name)) or (
        target.kind is LinkKind.CHILD and is_named_like_a_page(target.name)
    )
    return not is_like_a_file and any(part.looks_like_folder for part in parts)
