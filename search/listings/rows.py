"""Split HTML into rows of cells as it arrives. No tree is built, so a page may be of any size.

A row is a table row, a list item or a line. Blocks within it, such as divs, divide it into parts,
which stand in for rows on pages that are laid out with nothing else.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

_ROWS = {"tr", "li", "dt", "hr", "pre", "table", "ul", "ol", "h1", "h2", "h3", "body", "footer"}
_BLOCKS = {"table", "ul", "ol", "pre"}
_PARTS = {"div", "p", "br", "td", "th", "dd", "section", "article", "form"}
# These style text without separating it from its neighbours.
_INLINE = {"b", "i", "u", "font", "tt", "wbr", "mark", "sup", "abbr"}
_HEADINGS = {"title", "h1", "h2", "h3", "caption"}
_UNSEEN = {"script", "style", "template", "svg", "select", "textarea", "button"}
_FOLDER = re.compile(
    r"(?<![a-z])(?:dir|folder|directory)(?![a-z]|[-_](?:item|list|entry|row|table))", re.IGNORECASE
)
_CLICK_ATTRIBUTES = {"onclick", "ondblclick", "data-href", "data-url"}
_MAX_SCRIPT_TEXT = 100_000
_MAX_PARTS = 500
_MAX_CELLS = 60
_MAX_TEXT = 1000


def _percent_encode(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(f"%{byte:02X}" for byte in error.object[error.start : error.end]), error.end


# A link may hold a name's bytes in any encoding. Escaped, they come back as exactly those bytes.
codecs.register_error("filesearch.percent", _percent_encode)


@dataclass(slots=True)
class Link:
    href: str
    nesting: int
    """A hash of the tags around it. A listing's entries all have the same."""
    is_navigation: bool
    texts: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Part:
    cells: list[str | Link] = field(default_factory=list)
    column: int | None = None
    """Its place in a table's row."""
    looks_like_folder: bool = False
    machine_time: str | None = None
    machine_size: str | None = None
    is_header_cell: bool = False
    is_clickable: bool = False
    """It has a button or a click handler."""
    labels: tuple[str, ...] = ()
    """The text of its buttons. In an entry's row these are actions, so they are not cells."""

    @property
    def is_blank(self) -> bool:
        return not (self.cells or self.labels)


Row = list[Part]


class Block(NamedTuple):
    """The innermost table, list or <pre> around a row. Outside any, the tag is empty."""

    tag: str = ""
    number: int = 0


def texts_of(parts: Iterable[Part], *, with_labels: bool = False) -> list[str]:
    return [
        text
        for part in parts
        for cell in ([*part.cells, *part.labels] if with_labels else part.cells)
        for text in ([cell] if isinstance(cell, str) else cell.texts)
    ]


class RowReader:
    """Receives lxml's parser events, and calls `on_row` for each row."""

    def __init__(self, on_row: Callable[[Row, Block], None]) -> None:
        self.headings: list[str] = []
        self.opening = ""
        """The first of the text on the page."""
        self.base: str | None = None
        self.scripts = ""
        """The first of the text of its scripts."""
        self.loads_scripts = False
        self._on_row = on_row
        self._row: Row = [Part()]
        self._open: list[str] = []
        self._blocks, self._block_count = [Block()], 0
        self._link: Link | None = None
        self._text = ""
        self._depths = dict.fromkeys(["heading", "pre", "unseen", "navigation", "boxed"], 0)
        self._is_cut = False
        self._next_column = 0
        self._parser = etree.HTMLParser(target=self, encoding="utf-8", huge_tree=True)
        self._decoder = codecs.getincrementaldecoder("utf-8")("filesearch.percent")

    def feed(self, chunk: bytes) -> None:
        # Some pages go on after </html>, where the parser would stop listening.
        text = re.sub("(?i)</(?:html|body)>", "", self._decoder.decode(chunk))
        self._parser.feed(text.encode())

    def finish(self, *, is_whole: bool) -> None:
        self._is_cut = not is_whole
        self._parser.feed(self._decoder.decode(b"", final=True).encode() + b" ")
        self._parser.close()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._edge(tag, 1)
        self._open.append(tag)
        if tag in _BLOCKS:
            self._block_count += 1
            self._blocks.append(Block(tag, self._block_count))
        if tag == "a" and "href" in attributes and not self._depths["unseen"]:
            nesting = hash(tuple(name for name in self._open[-12:] if name not in _INLINE))
            self._link = Link(attributes["href"], nesting, bool(self._depths["navigation"]))
            self._row[-1].cells.append(self._link)
        elif tag == "tr":
            self._next_column = 0
        elif tag in {"td", "th"}:
            span = attributes.get("colspan", "")
            self._row[-1].column, self._row[-1].is_header_cell = self._next_column, tag == "th"
            self._next_column += int(span[:3]) if span.isdecimal() else 1
        elif tag in {"script", "template"}:
            self.loads_scripts |= tag == "template" or "src" in attributes
        elif tag == "base":
            self.base = attributes.get("href")
        elif tag == "input" and attributes.get("type", "").lower() in {"submit", "button"}:
            self._add_label(attributes.get("value", ""))
        if attributes:
            part = self._row[-1]
            part.is_clickable |= tag != "body" and not _CLICK_ATTRIBUTES.isdisjoint(attributes)
            icon = attributes.get("src", "").rpartition("/")[2]
            icon = attributes.get("href", "") if tag == "use" else icon
            hints = " ".join(
                [icon, *(attributes.get(n, "") for n in ("class", "alt", "data-type"))]
            )
            part.looks_like_folder |= tag not in {"table", "ul"} and bool(_FOLDER.search(hints))
            part.machine_time = attributes.get("datetime", part.machine_time)
            size = attributes.get("data-size") or attributes.get("data-order")
            part.machine_size = size or part.machine_size

    def end(self, tag: str) -> None:
        del self._open[-1:]
        self._edge(tag, -1)
        if tag in _BLOCKS and self._blocks[1:]:
            self._blocks.pop()

    def _add_label(self, text: str) -> None:
        part = self._row[-1]
        part.is_clickable = True
        if text.strip() and len(part.labels) < _MAX_CELLS:
            part.labels += (text.strip()[:_MAX_TEXT],)

    def _edge(self, tag: str, step: int) -> None:
        if tag in _INLINE:
            return
        self._end_cell()
        depths = self._depths
        if tag == "a":
            self._link = None
        elif self._link or (tag, step) == ("dt", -1):
            pass
        elif tag in _ROWS or (tag == "br" and not depths["boxed"]):
            self._end_row()
        elif tag in _PARTS and not self._row[-1].is_blank:
            if len(self._row) >= _MAX_PARTS and step > 0:
                self._end_row()
            else:
                # A line break or a block inside a cell is still in that column.
                column = None if tag in {"td", "th"} else self._row[-1].column
                self._row.append(Part(column=column))
        if tag in _HEADINGS:
            depths["heading"] += step
            self.headings += [""] * (step > 0 and len(self.headings) < 8)
        elif tag in _UNSEEN:
            depths["unseen"] += step
        elif tag in {"nav", "header", "footer"}:
            depths["navigation"] += step
        elif tag in {"tr", "li"}:
            depths["boxed"] += step
        elif tag == "pre":
            depths["pre"] += step

    def data(self, text: str) -> None:
        if self._depths["unseen"]:
            if self._open[-1:] == ["script"] and len(self.scripts) < _MAX_SCRIPT_TEXT:
                self.scripts += text[:_MAX_SCRIPT_TEXT]
            elif self._depths["unseen"] == 1 and "button" in self._open[-3:] and not self._link:
                self._add_label(text)
            return
        if self._depths["heading"] and len(self.headings[-1]) < _MAX_TEXT:
            self.headings[-1] += text[:_MAX_TEXT]
        if self._depths["pre"] and not self._link:
            *lines, text = text.split("\n")
            for line in lines:
                self._text += line[:_MAX_TEXT]
                self._end_cell()
                self._end_row()
        if len(self._text) < _MAX_TEXT:
            self._text += text[:_MAX_TEXT]

    def _end_cell(self) -> None:
        text, self._text = self._text.strip(), ""
        if text:
            if len(self.opening) < 300:
                self.opening += f"{text}\n"
            cells = self._link.texts if self._link else self._row[-1].cells
            if len(cells) < _MAX_CELLS:
                cells.append(text)

    def _end_row(self) -> None:
        row, self._row = self._row, [Part()]
        if not (row[0].is_blank or self._is_cut):
            self._on_row(row, self._blocks[-1])

    def close(self) -> None:
        self._end_cell()
        self._end_row()
