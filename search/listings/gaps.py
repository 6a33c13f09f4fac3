"""What an HTML listing shows or says that did not become an entry.

A listing also has breadcrumbs, banners and footers. So a row counts as a lost entry only if it has
an entry's columns, or stands in the same elements as the entries do.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from search.listings.columns import Columns
from search.listings.entries import EXTENSION
from search.listings.links import Links, shows
from search.listings.rows import Link, Row
from search.values.text import quoted

PARENT = re.compile(r"\W*(?:to |up to )?(?:parent|higher level) (?:directory|folder)\W*", re.I)

_THINGS = r"(?:files|items|entries|objects|results|rows|folders|directories)"
_INCOMPLETE = re.compile(
    rf"\b(?:additional|more|further|other) {_THINGS}\b.{{0,20}}"
    r"(?:to display|to show|not (?:shown|listed|displayed)|exist|omitted|hidden)"
    rf"|\b(?:list|listing|index|output|results?|directory)\b.{{0,20}}"
    r"\b(?:truncated|incomplete|cut (?:off|short)|partial|limited to [0-9])"
    r"|\b(?:truncated|partial|incomplete) (?:directory |file )?(?:list|listing|index)\b"
    rf"|\b(?:only|showing|displaying|limited to)\b.{{0,15}}\bfirst [0-9,.]+"
    rf"|\bonly [0-9,]+ {_THINGS} .{{0,8}}shown"
    rf"|\btoo many {_THINGS}|\bnot all {_THINGS}\b|\band [0-9,]+ more\b|[0-9] more {_THINGS}\b"
    rf"|\b{_THINGS} (?:are |were )?(?:not (?:shown|listed|displayed)|omitted)|^\W*truncated\W*$",
    re.IGNORECASE,
)
_SO_MANY_OF = re.compile(
    rf"(?:\b(?:showing|displaying|page)\D{{1,10}}(?:[0-9,]{{1,15}}\D{{1,4}})?|^(?=.*{_THINGS}))"
    r"\b([0-9][0-9,]{0,14}) (?:\w+ )?(?:out )?of ([0-9][0-9,]{0,14})",
    re.IGNORECASE,
)
_NEXT_PAGE = re.compile(r"\W*(?:next(?: page)?|(?:load|show) more)\W*", re.IGNORECASE)
_EMPTY = re.compile(
    r"(?:folder|directory) is empty|empty (?:folder|directory)|\b(?:no|0) (?:files|items)\b", re.I
)
_DRAWS_ROWS = re.compile(
    r"fetch\(|XMLHttpRequest|\.ajax\(|\.getJSON\(|document\.write|addRow|\[\s*\{"
)
_ADDRESS_OR_VERSION = re.compile(r"[/@]|\.(?:org|net|io)$|^www\.| v?[0-9.]+[0-9][a-y]$")
_UP = re.compile(r"\W*(?:up|back|home|top|root)?\W*", re.IGNORECASE)


class Stray(NamedTuple):
    """A row or a link that gave no entry."""

    text: str
    setting: int | None
    has_columns: bool
    is_entry: bool = False
    """It has too much of an entry about it to be anything else."""
    is_on_site: bool = True
    """It leads to this host, or has a size. Any other link is likely a credit in a footer."""


class Gaps:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._strays: list[Stray] = []
        self._notice = self._position = ""
        self._says_empty = False

    def read_text(self, texts: Iterable[str]) -> None:
        """Take in the words that stand beside the entries."""
        text = " ".join(" ".join(texts).split())[:1000]
        self._says_empty |= bool(_EMPTY.search(text))
        if _INCOMPLETE.search(text):
            self._notice = self._notice or text
        elif match := _SO_MANY_OF.search(text):
            shown, total = (int(number.replace(",", "")) for number in match.groups())
            self._position = text if shown < total else self._position

    def read_row(self, row: Row, links: list[Link], columns: Columns) -> None:
        """Take in a row in which no link leads to an entry."""
        plain = [cell for part in row for cell in part.cells if isinstance(cell, str)]
        texts = [text for link in links for text in link.texts] + plain
        if any(text == ".." or PARENT.fullmatch(text) for text in texts):
            return
        has_size, has_time = columns.size is not None, columns.time is not None
        name = next(filter(self._is_file_name, texts), None)
        if name and (has_size or (has_time and links)):
            self._strays.append(Stray(name, None, True, is_entry=True))
        elif name and not links:
            self._strays.append(Stray(name, None, has_time))
        elif links:
            # The columns belong to the row's first link that has words. Others are its actions.
            first, *others = sorted(links, key=lambda link: not link.texts)
            self.read_link(first, columns)
            for link in others:
                self.read_link(link, Columns())

    def read_link(self, link: Link, columns: Columns) -> None:
        """Take in a link that leads to no entry, with the columns that are its own."""
        text, url = " ".join(link.texts[:1]), self._links.url_of(link)
        if _NEXT_PAGE.fullmatch(text) and url not in self._links.further_pages:
            is_disabled = url is None or url == self._links.page
            self._position = self._position if is_disabled else text
        elif not (_UP.fullmatch(text) or link.is_navigation or self._links.is_navigation(link)):
            has_size, has_time = columns.size is not None, columns.time is not None
            last_name = url.path.rstrip(b"/").rpartition(b"/")[2] if url else b""
            is_named = self._is_file_name(text) or text.endswith("/") or shows(text, last_name)
            is_on_site = url is None or url.host == self._links.page.host
            is_entry = has_size and has_time
            if is_entry or is_named or ((has_size or has_time) and url != self._links.page):
                self.add(
                    Stray(
                        text, link.setting, has_size or has_time, is_entry, is_on_site or has_size
                    )
                )

    def add(self, stray: Stray) -> None:
        self._strays.append(stray)

    def _is_file_name(self, text: str) -> bool:
        is_other = _ADDRESS_OR_VERSION.search(text) or text == self._links.page.host
        return bool(EXTENSION.search(text.encode())) and not is_other and text.count(" ") < 6

    def unused_rows(self, settings: set[int], have_columns: bool) -> list[str]:
        """A message for each lost entry, given how the entries that were read look."""

        def is_lost(stray: Stray) -> bool:
            if stray.is_entry or not settings:
                return stray.is_entry or stray.is_on_site
            is_alike = stray.setting in settings and (stray.has_columns or not have_columns)
            return is_alike and (stray.is_on_site or self._is_file_name(stray.text))

        names = dict.fromkeys(stray.text for stray in self._strays if is_lost(stray))
        return [f"the row {quoted(name)} has no link that can be followed" for name in names]

    def problem(self) -> str | None:
        """The page's own word that there is more, where no further page gives it."""
        said = "" if self._links.further_pages else self._notice or self._position
        return f"the listing is cut short, as it says: {quoted(said)}" if said else None

    @property
    def has_lost_entries(self) -> bool:
        return any(stray.is_entry for stray in self._strays)

    def says_empty(self, scripts: str = "") -> bool:
        return self._says_empty or bool(_EMPTY.search(scripts))


def draws_rows(scripts: str) -> bool:
    """Whether a page's own scripts fetch or write what may be its entries."""
    return bool(_DRAWS_ROWS.search(scripts))
