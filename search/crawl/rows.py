"""HTML to rows of links and text, as it arrives. No tree is built, so size does not matter."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lxml import etree

_ROW_TAGS = {"tr", "li", "br", "hr", "pre", "table", "ul", "ol", "h1", "h2", "h3", "body"}
_HEADINGS = {"title", "h1", "h2"}
_UNSEEN = {"script", "style", "template"}
_MAX_TEXT_PIECES = 200


def _percent_encode(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(f"%{byte:02X}" for byte in error.object[error.start : error.end]), error.end


# A link may hold a name's bytes in any encoding. Escaped, they come back as exactly those bytes.
codecs.register_error("filesearch.percent", _percent_encode)


@dataclass
class Link:
    href: str
    text: str = ""


@dataclass
class Row:
    links: list[Link] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    """What stands outside the links. A name can look like a size or a date."""


class RowReader:
    def __init__(self, on_row: Callable[[Row], None]) -> None:
        self._target = _Target(on_row)
        self._parser = etree.HTMLParser(target=self._target, encoding="utf-8", huge_tree=True)
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("filesearch.percent")

    @property
    def headings(self) -> list[str]:
        return self._target.headings

    def feed(self, chunk: bytes) -> None:
        self._parser.feed(self._decoder.decode(chunk).encode())

    def close(self) -> None:
        self._parser.feed(self._decoder.decode(b"", final=True).encode() + b" ")
        self._parser.close()


class _Target:
    """Receives lxml's events."""

    def __init__(self, on_row: Callable[[Row], None]) -> None:
        self.headings: list[str] = []
        self._on_row = on_row
        self._row = Row()
        self._link: Link | None = None
        self._in_heading = self._in_pre = self._is_unseen = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._edge(tag, is_start=True)
        if tag == "a" and "href" in attributes:
            self._link = Link(attributes["href"])
            self._row.links.append(self._link)

    def end(self, tag: str) -> None:
        self._edge(tag, is_start=False)

    def _edge(self, tag: str, is_start: bool) -> None:
        if tag in _ROW_TAGS:
            self._end_row()
        if tag == "a":
            self._link = None
        elif tag == "pre":
            self._in_pre = is_start
        elif tag in _UNSEEN:
            self._is_unseen = is_start
        elif tag in _HEADINGS:
            self._in_heading = is_start and len(self.headings) < 5
            self.headings += [""] * self._in_heading
        self._add_text("\t" if tag in {"td", "th", "a"} else "")

    def data(self, text: str) -> None:
        if self._is_unseen:
            return
        if self._in_heading:
            self.headings[-1] = (self.headings[-1] + text)[:200]
        if self._link:
            self._link.text = (self._link.text + text)[:200]
        elif self._in_pre:
            first, *lines = text.split("\n")
            self._add_text(first)
            for line in lines:
                self._end_row()
                self._add_text(line)
        else:
            self._add_text(text)

    def _add_text(self, text: str) -> None:
        if text and len(self._row.text) < _MAX_TEXT_PIECES:
            self._row.text.append(text[:1000])

    def _end_row(self) -> None:
        if self._row.links:
            self._on_row(self._row)
        self._row = Row()

    def close(self) -> None:
        self._end_row()
