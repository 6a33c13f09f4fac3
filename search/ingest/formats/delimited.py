"""Read CSV with a header, separated by commas, semicolons, tabs or bars."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from search.ingest.context import Unreadable
from search.ingest.conventions import Row, read_table
from search.ingest.formats.table import (
    MAX_ROWS_ABOVE_HEADER,
    cells_by_key,
    header_score,
    keys_of,
)
from search.ingest.source import MAX_LINE_BYTES, Line, Source
from search.values.record import Record
from search.values.text import counted

_DELIMITERS = ",;\t|"


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    headings: list[str]
    score: tuple[bool, int]


def recognises(head: str) -> bool:
    return _find_header(head) is not None


def names_several_keys(head: str) -> bool:
    """Whether a header names several record keys. Then it is CSV, whatever its rows are."""
    header = _find_header(head)
    return header is not None and header.score[1] > 1 and not header.headings[0].startswith("#")


def _find_header(head: str) -> _Header | None:
    csv.field_size_limit(MAX_LINE_BYTES + 2)
    candidates = []
    for number, line in enumerate(re.split("\r\n|\r|\n", head)[:MAX_ROWS_ABOVE_HEADER], 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            headings = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if score := header_score(headings):
                candidates.append(_Header(number, delimiter, headings, score))
        if candidates and "://" in line:
            break
    return max(candidates, key=lambda header: header.score, default=None)


def read(source: Source) -> Iterator[Record]:
    header = _find_header(source.head)
    if header is None:
        raise Unreadable("no header names a url column")
    # Spreadsheets write semicolons where the comma is the decimal mark.
    return read_table(_rows(source, header), source.context, expects_point=header.delimiter != ";")


def _rows(source: Source, header: _Header) -> Iterator[Row]:
    lines = source.lines()
    for number, line in lines:
        if number >= header.line_number:
            break
        if line.strip(f' \r\n"{_DELIMITERS}') and not line.lower().startswith("sep="):
            source.context.note(f"{source.place(number)}: above the header, so skipped")
    keys = keys_of(header.headings, source)
    last_key = max(index for index, key in enumerate(keys) if key)
    for taken, cells in _Rows(lines, header.delimiter, source):
        if not any(cell.strip() for cell in cells) or cells == header.headings:
            continue
        place = source.place(taken[0].number)
        shape = f"{counted(len(cells), 'cell')} under {counted(len(keys), 'heading')}"
        # Spreadsheets leave off, or add, empty cells at the end of a row.
        if any(cell.strip() for cell in cells[len(keys) :]):
            advice = f"put quotes around a value with {header.delimiter!r}"
            source.context.reject(place, f"{shape}; {advice}")
        elif len(cells) <= last_key and not taken[-1].text.endswith(("\n", "\r")):
            source.context.reject(place, f"{shape} and no line end, so the file seems cut short")
        else:
            yield place, cells_by_key(keys, cells)


class _Rows:
    """Iterate over CSV rows with their lines. A stray quote rejects only its own line."""

    def __init__(self, lines: Iterator[Line], delimiter: str, source: Source) -> None:
        self._lines, self._delimiter, self._source = lines, delimiter, source
        self._again: deque[Line] = deque()
        self._taken: list[Line] = []

    def _feed(self) -> Iterator[str]:
        while line := self._again.popleft() if self._again else next(self._lines, None):
            self._taken.append(line)
            yield line.text

    def _is_a_row(self, line: Line) -> bool:
        """Whether a line inside a quoted cell is really a row, as it has a URL in that column."""
        first, later = (text.split(self._delimiter) for text in (self._taken[0].text, line.text))
        return any("://" in a and "://" in b for a, b in zip(first, later, strict=False))

    def __iter__(self) -> Iterator[tuple[list[Line], list[str]]]:
        while True:
            try:
                for cells in csv.reader(
                    self._feed(), delimiter=self._delimiter, skipinitialspace=True, strict=True
                ):
                    if any(map(self._is_a_row, self._taken[1:])):
                        raise csv.Error("two stray quotes have swallowed the rows between them")
                    taken, self._taken = self._taken, []
                    yield taken, cells
                return
            except csv.Error:
                first, *rest = self._taken
                self._taken.clear()
                self._again.extendleft(reversed(rest))
                # Spaces after a closing quote are harmless, though strict reading refuses them.
                repaired = re.sub(f'" +(?={re.escape(self._delimiter)}|\\s*$)', '"', first.text)
                if repaired != first.text:
                    self._again.appendleft(Line(first.number, repaired))
                else:
                    self._source.context.reject(
                        self._source.place(first.number), "a quotation mark is stray or unclosed"
                    )
