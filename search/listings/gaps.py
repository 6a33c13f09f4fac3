"""Find the rows of an HTML listing that look like entries, but gave none.

A page also has breadcrumbs, a README and a footer. So a row counts as a lost entry only if it has
an entry's columns, or stands where the entries do. In doubt it counts, since a false gap does
less harm than a false all-clear.
"""

import re
from dataclasses import dataclass

from search.listings.columns import Columns, name_in
from search.listings.entries import EXTENSION, is_named_like_a_page
from search.listings.links import Links, shows
from search.listings.notices import Notices
from search.listings.rows import Block, Link, Row, texts_of
from search.values.text import quoted

PARENT = re.compile(r"\W*(?:to |up to )?(?:parent|higher level) (?:directory|folder)\W*", re.I)

_NEXT_PAGE = re.compile(r"\W*(?:next(?: page)?|(?:load|show) more)\W*", re.IGNORECASE)
_ADDRESS_OR_VERSION = re.compile(r"[/@]|\.(?:org|net|io)$|^www\.| v?[0-9.]+[0-9][a-y]$")
_UP = re.compile(r"\W*(?:(?:go )?(?:up|back)|home|top|root)?\W*", re.IGNORECASE)
# The start of a row that sums up or divides a list: "Total: 9 KB", "3 files", "Folders".
_SUMMARY = re.compile(
    r"\W*(?:(?:totals?|summary|generated|powered|served|(?:last )?updated|page|showing|free)"
    r"(?::| |$)|(?:[0-9,]+|no) (?:file|item|folder|director|dir|entr|object)"
    r"|(?:files|folders|directories)(?::|$)|.*\bempty\W*$)",
    re.IGNORECASE,
)
_NO_COLUMNS = Columns()


@dataclass(slots=True)
class UnusedRow:
    """A row or a link that gave no entry."""

    text: str
    block: Block
    columns: Columns
    link: Link | None = None
    is_entry: bool = False
    """It is so like an entry that it is lost wherever it stands."""
    is_item: bool = False
    """It is lost if it stands in the same table or list as the entries."""
    is_on_site: bool = True
    """It leads to this host, or has a size. Any other link is likely a credit in a footer."""


@dataclass(frozen=True)
class Layout:
    """Where the entries that were read stand, and which columns they have."""

    blocks: set[Block]
    nestings: set[int]
    has_columns: bool
    has_times: bool


class Gaps:
    """Collect the rows that gave no entry, and decide at the end of the page which are lost."""

    def __init__(self, links: Links, notices: Notices) -> None:
        self._links, self._notices = links, notices
        self._rows: list[UnusedRow] = []
        self._parent_blocks: set[Block] = set()
        self._parent_nestings: set[int] = set()

    def read_row(
        self, row: Row, links: list[Link], columns: Columns, block: Block, *, follows_entries: bool
    ) -> None:
        """Read a row in which no link leads to an entry.

        `follows_entries` is true below an entry or a header in the same block.
        """
        plain = [cell for part in row for cell in part.cells if isinstance(cell, str)]
        texts = [text for link in links for text in link.texts] + plain
        if any(text in {"..", "../"} or PARENT.fullmatch(text) for text in texts):
            if block.tag and links and not links[0].is_navigation:
                self._parent_blocks.add(block)
                self._parent_nestings.add(links[0].nesting)
            return
        if not columns.has_any:
            texts = [text for text in texts if self._links.without_own_path(text) == text]
        name = next(filter(self._is_file_name, texts), None)
        is_active = bool(links) or any(part.is_clickable for part in row)
        if name and (columns.has_both or (columns.has_any and is_active)):
            self.add(UnusedRow(name, block, columns, is_entry=True))
        elif name and (columns.size is not None or not links):
            self.add(UnusedRow(name, block, columns, is_item=True))
        else:
            # The columns belong to the row's first link that has words. Others are its actions.
            count = len(self._rows)
            for place, link in enumerate(sorted(links, key=lambda link: not link.texts)):
                self.read_link(link, _NO_COLUMNS if place else columns, block)
            if not any(each.is_entry for each in self._rows[count:]):
                self._read_item(row, columns, block, follows_entries)

    def _read_item(self, row: Row, columns: Columns, block: Block, follows_entries: bool) -> None:
        """Read a row whose name may have neither a working link nor an extension: id_rsa."""
        texts = texts_of(row, with_labels=True)
        name = next(filter(None, map(name_in, texts)), "")
        if not name and block.tag and (columns.time or block.tag == "ul"):
            # A name such as 2024 looks like a size.
            name = next((w for text in texts for w in text.split()[:1] if w.isdigit()), "")
        links = [cell for part in row for cell in part.cells if isinstance(cell, Link)]
        link = next((link for link in links if name in link.texts), None)
        if link and self._links.url_of(link) and not link.href.startswith("#"):
            return
        # A folder may well be called "home" or "files", but then it has a time or a slash.
        is_name = re.fullmatch(r"\w+/" if columns.time is None else r"\w+/?", name) and block.tag
        if not is_name and (
            _SUMMARY.match(name) or _NEXT_PAGE.fullmatch(name) or _UP.fullmatch(name)
        ):
            return
        is_clickable = bool(link) or any(part.is_clickable for part in row)
        has_cells = len({part.column for part in row if part.cells}) > 1
        is_entry = columns.has_both and (is_clickable or has_cells or name.count(" ") < 3)
        is_item = (
            columns.has_any
            or is_clickable
            or name.endswith("/")
            or block.tag in {"ul", "ol"}
            or (follows_entries and (has_cells or " " not in name))
        )
        if is_entry or (is_item and block.tag):
            self.add(UnusedRow(name, block, columns, is_entry=is_entry, is_item=True))

    def read_link(self, link: Link, columns: Columns, block: Block) -> None:
        """Read a link that leads to no entry, with the columns that belong to it."""
        text, url = " ".join(link.texts[:1]), self._links.url_of(link)
        if _NEXT_PAGE.fullmatch(text) and url not in self._links.further_pages:
            if url is not None and url != self._links.page:
                self._notices.note_next_page(text)
        elif not (_UP.fullmatch(text) or link.is_navigation or self._links.is_navigation(link)):
            last_name = url.path.rstrip(b"/").rpartition(b"/")[2] if url else b""
            is_named = self._is_file_name(text) or text.endswith("/") or shows(text, last_name)
            is_on_site = not url or url.host == self._links.page.host or columns.size is not None
            if columns.has_both or is_named or (columns.has_any and url != self._links.page):
                self.add(
                    UnusedRow(text, block, columns, link, columns.has_both, is_on_site=is_on_site)
                )

    def add(self, row: UnusedRow) -> None:
        self._rows.append(row)

    def _is_file_name(self, text: str) -> bool:
        is_other = _ADDRESS_OR_VERSION.search(text) or text == self._links.page.host
        return bool(EXTENSION.search(text.encode())) and not is_other and text.count(" ") < 6

    def messages(self, layout: Layout) -> list[str]:
        """One message for each lost entry."""
        names = dict.fromkeys(row.text for row in self._rows if self._is_lost(row, layout))
        return [f"the row {quoted(name)} has no link that can be followed" for name in names]

    def _is_lost(self, row: UnusedRow, layout: Layout) -> bool:
        is_empty, is_file = not layout.nestings, self._is_file_name(row.text)
        blocks = layout.blocks | self._parent_blocks if is_empty else layout.blocks
        if row.is_entry or (row.is_item and row.block in blocks):
            return True
        if not row.link:
            if not row.columns.has_any and self._links.without_own_path(row.text) != row.text:
                return False
            if is_empty and not blocks:
                # With no other list on the page, this one must be the listing.
                return True
            # A README may name a file and its size, but not in the listing's own layout.
            could_be_listed = is_empty or (layout.has_columns and row.columns.size is not None)
            return is_file and could_be_listed and not (layout.has_times or self.has_plain_list)
        if not is_empty:
            has_same_columns = row.columns.has_any or not layout.has_columns
            is_alike = row.link.nesting in layout.nestings and has_same_columns
            return is_alike and (row.is_on_site or is_file)
        # In an empty folder, the parent's row shows where the entries would stand.
        url = self._links.url_of(row.link)
        is_site_link = (
            bool(self._parent_blocks)
            and row.link.nesting not in self._parent_nestings
            and not row.columns.has_any
            and (not is_file or is_named_like_a_page(row.text.encode()))
            and url is not None
            and not self._links.directory.contains(url)
        )
        return row.is_on_site and not is_site_link

    @property
    def has_plain_list(self) -> bool:
        """Whether the parent's link starts a <pre> or a <ul>, as nginx and Apache write them."""
        return any(block.tag in {"pre", "ul"} for block in self._parent_blocks)

    @property
    def has_preformatted_list(self) -> bool:
        return any(block.tag == "pre" for block in self._parent_blocks)

    @property
    def has_lost_entries(self) -> bool:
        return any(row.is_entry for row in self._rows)
