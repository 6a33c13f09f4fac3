"""Parse an HTML page: decide whether it is a listing, and which of its links are entries."""

import re
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from search.listings.candidates import Candidate, Candidates
from search.listings.columns import Columns, date_order, read_time
from search.listings.entries import EXTENSION, Page, is_named_like_a_page
from search.listings.gaps import PARENT, Gaps, Layout, UnusedRow
from search.listings.links import LinkKind, Links
from search.listings.notices import Notices
from search.listings.rows import Block, Link, Row, RowReader
from search.values.text import decode
from search.values.times import DateOrder
from search.values.urls import Url, resolve

_TITLE = re.compile(
    r"\bindex of\b|\b(?:directory|folder|file) (?:listing|index|contents)\b|\blisting directory\b"
    r"|\b(?:contents|listing|files) (?:of|for|within):? +[/<]|^\s*(?:directory|listing):?\s+/",
    re.IGNORECASE,
)
_OUT_OF_SERVICE = re.compile("maintenance|unavailable|just a moment|try again", re.IGNORECASE)
_WRITES_ROWS = re.compile(
    r"fetch\(|XMLHttpRequest|\.ajax\(|\.getJSON\(|document\.write|addRow|\[\s*\{"
)


class HtmlReader:
    def __init__(self, url: Url, date_order: DateOrder | None) -> None:
        self._date_order = date_order
        self._links = Links(url)
        self._notices = Notices(self._links)
        self._gaps = Gaps(self._links, self._notices)
        self._candidates = Candidates(self._links, self._gaps, self._notices)
        self._rows = RowReader(self._read_row)
        self._has_parent_link = False

    def feed(self, chunk: bytes) -> None:
        self._rows.feed(chunk)

    def _read_row(self, row: Row, block: Block) -> None:
        if self._rows.base:
            with suppress(ValueError):
                self._links.base = resolve(self._links.page, self._rows.base)
            self._rows.base = None
        self._has_parent_link = self._has_parent_link or any(
            PARENT.fullmatch(text)
            for part in row
            for link in part.cells
            if isinstance(link, Link)
            for text in link.texts
        )
        self._candidates.read(row, block)

    def finish(self, *, is_whole: bool) -> Page:
        self._rows.finish(is_whole=is_whole)
        is_announced = self._has_parent_link or self._is_titled_as_listing()
        chosen = _nested_like_entries(self._most_direct(is_announced))
        unused_rows = self._unused_rows(chosen)
        # A table with a listing's header and no rows is an empty folder, if the page says so.
        scripts = self._rows.scripts if self._candidates.headers else ""
        says_empty = not chosen and self._notices.says_empty(scripts)
        is_announced |= says_empty and bool(self._candidates.headers)
        if not (is_announced or _look_like_a_listing(chosen, self._is_bare())):
            return Page(problem=self._why_inconclusive(chosen))
        page = Page(
            [candidate.entry for candidate in chosen],
            is_listing=True,
            is_announced=is_announced,
            further_pages=[*self._links.further_pages],
            unused_rows=unused_rows,
            problem=self._notices.problem(),
            headings=self._rows.headings,
        )
        if not (chosen or unused_rows or says_empty) and self._may_be_drawn_by_script():
            page.problem = "it shows no entries, but its scripts may, and they are not run"
        order = self._date_order or date_order(each.time for each in chosen if each.time)
        for candidate in chosen:
            if candidate.time:
                entry = candidate.entry
                entry.modified, entry.modified_is_exact = read_time(candidate.time, order)
                page.unread_dates += entry.modified is None
        return page

    def _unused_rows(self, chosen: list[Candidate]) -> list[str]:
        names = {candidate.entry.name for candidate in chosen}
        for each in self._candidates.by_name.values():
            is_page_of_site = each.link.is_navigation and (
                is_named_like_a_page(each.entry.name) or not EXTENSION.search(each.entry.name)
            )
            is_like_an_entry = each.has_columns or (each.shows_name and not is_page_of_site)
            if each.entry.name not in names and is_like_an_entry:
                is_on_site = each.entry.url.host == self._links.page.host
                name, columns = decode(each.entry.name), Columns(each.entry.size, time=each.time)
                self._gaps.add(
                    UnusedRow(name, each.block, columns, each.link, is_on_site=is_on_site)
                )
        headers, blocks = self._candidates.headers, {each.block for each in chosen}
        has_times = any(each.time for each in chosen) or any(headers.values())
        # A README's table may have a header too, but that one seldom names a time.
        is_only_list = not (chosen or has_times or self._gaps.has_plain_list)
        blocks |= {block for block, has_time in headers.items() if has_time or is_only_list}
        nestings = {each.link.nesting for each in chosen}
        layout = Layout(blocks - {Block()}, nestings, _have_columns(chosen), has_times)
        return self._gaps.messages(layout)

    def _may_be_drawn_by_script(self) -> bool:
        # A theme loads scripts too, but leaves the server's own link to the parent.
        if self._gaps.has_preformatted_list:
            return False
        loads_scripts = self._rows.loads_scripts and not self._has_parent_link
        return loads_scripts or bool(_WRITES_ROWS.search(self._rows.scripts))

    def _why_inconclusive(self, candidates: list[Candidate]) -> str | None:
        """Explain why a page that was not read as a listing may still be hiding one."""
        if any(map(_OUT_OF_SERVICE.search, self._rows.headings)):
            return "the server shows a notice that it is out of service"
        if sum(candidate.shows_name for candidate in candidates) > 1:
            return "the page links to files by name, but is not clearly a listing"
        if self._candidates.headers or self._gaps.has_lost_entries:
            return "the page looks like a listing, but no entry could be read from it"
        return None

    def _is_titled_as_listing(self) -> bool:
        path = self._links.directory.path.strip(b"/")
        for heading in self._rows.headings:
            shown = unquote_to_bytes(heading.strip())
            if b"/" in shown and path in (shown.strip(b"/"), b"".join(shown.split()).strip(b"/")):
                return True
        return any(map(_TITLE.search, [*self._rows.headings, *self._rows.opening.split("\n")]))

    def _is_bare(self) -> bool:
        """Whether the page has no title, or a title in any language that ends with its path."""
        path = self._links.directory.path.rstrip(b"/")
        headings = [unquote_to_bytes(heading) for heading in self._rows.headings]
        return not headings or any(h.strip().rstrip(b"/").endswith(path or b" ") for h in headings)

    def _most_direct(self, is_announced: bool) -> list[Candidate]:
        """Choose one candidate for each name, preferring the most direct kind of link."""
        candidates = [
            c
            for c in self._candidates.by_name.values()
            if c.has_columns or not c.link.is_navigation
        ]
        children = {c.entry.name for c in candidates if c.kind is LinkKind.CHILD}
        by_script = {c.entry.name for c in candidates if c.kind is LinkKind.SCRIPT}
        page = self._links.page
        is_script = bool(by_script) or (is_announced and bool(page.query or page.name))

        def counts(candidate: Candidate) -> bool:
            if candidate.kind is LinkKind.ELSEWHERE and candidate.entry.size is not None:
                return True
            if candidate.kind is LinkKind.CHILD or candidate.entry.name in children:
                return candidate.kind is LinkKind.CHILD
            if candidate.kind is LinkKind.SCRIPT or candidate.entry.name in by_script:
                return candidate.kind is LinkKind.SCRIPT
            # A script may keep its files anywhere, and a proxy may serve a listing under another
            # path. Otherwise a link to elsewhere, with no size, may be someone's banner.
            is_its_file = is_script and not candidate.entry.is_directory
            return is_its_file or (candidate.has_columns and not children)

        return list(filter(counts, candidates))


def _have_columns(candidates: list[Candidate]) -> bool:
    return sum(c.has_columns for c in candidates) * 2 >= len(candidates)


def _nested_like_entries(candidates: list[Candidate]) -> list[Candidate]:
    """Keep the candidates that look like entries, or are nested in the same tags as one."""
    # Where most have columns, a file with none is only being mentioned.
    needs_columns = _have_columns(candidates)
    nestings = {
        c.link.nesting
        for c in candidates
        if c.has_columns or (c.shows_name and (c.entry.is_directory or not needs_columns))
    }
    return [c for c in candidates if c.link.nesting in nestings or not nestings]


def _look_like_a_listing(candidates: list[Candidate], is_bare: bool) -> bool:
    """Whether the candidates make a listing, on a page that does not say that it is one."""
    named = [c for c in candidates if c.shows_name]
    sized = [c for c in candidates if c.entry.size is not None]
    if any(c.time for c in sized) or any(c.has_columns or c.kind is LinkKind.SCRIPT for c in named):
        return True
    enough = 1 if is_bare else 3
    return len(sized) * 2 > len(candidates) >= 3 or len(named) == len(candidates) >= enough
