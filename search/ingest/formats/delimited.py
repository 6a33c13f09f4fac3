"""CSV with a header, separated by commas, semicolons, tabs or bars."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from search.ingest.context import Unreadable
from search.ingest.rows import note_ignored, read_row, record_key
from search.ingest.source import MAX_LINE_BYTES, Line, Source
from search.values.record import Record
from search.values.spreadsheets import rearm
from search.values.text import counted, quoted

_DELIMITERS = ",;\t|"
_MAX_LINES_ABOVE_HEADER = 50


def recognises(head: str) -> bool:
    return any(map(_as_header, re.split("\r\n|\r|\n", head)[:_MAX_LINES_ABOVE_HEADER]))


def _as_header(line: str) -> tuple[str, list[str]] | None:
    """The delimiter and the headings, if this line names a column that locates a file."""
    csv.field_size_limit(MAX_LINE_BYTES + 2)
    for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
        headings = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        if {"url", "filename"} & set(map(record_key, headings)):
            return delimiter, headings
    return None


def read(source: Source) -> Iterator[Record]:
    lines = source.lines()
    delimiter, headings = _find_header(lines, source)
    keys = _keys(headings, source)
    for number, cells in _Rows(lines, delimiter, source):
        if not any(cell.strip() for cell in cells) or cells == headings:
            continue
        place = source.place(number)
        # Spreadsheets leave off, or add, empty cells at the end of a row.
        if any(cell.strip() for cell in cells[len(keys) :]):
            cause = f"{counted(len(cells), 'cell')} under {counted(len(keys), 'heading')}"
            source.context.reject(place, f"{cause}; put quotes around a value with {delimiter!r}")
            continue
        row = {key: rearm(cell) for key, cell in zip(keys, cells, strict=False) if key}
        if record := read_row(row, source.context, place):
            yield record


def _find_header(lines: Iterator[Line], source: Source) -> tuple[str, list[str]]:
    for number, line in islice(lines, _MAX_LINES_ABOVE_HEADER):
        if header := _as_header(line):
            return header
        if line.strip(f' \r\n"{_DELIMITERS}') and not line.lower().startswith("sep="):
            source.context.note(f"{source.place(number)}: above the header, so skipped")
    raise Unreadable("no header names a url column")


def _keys(headings: list[str], source: Source) -> list[str | None]:
    keys: list[str | None] = []
    for index, heading in enumerate(headings):
        key = record_key(heading)
        if key and key in keys:
            raise Unreadable(
                f"the columns {quoted(headings[keys.index(key)])} and {quoted(heading)} "
                f"both give {key}; remove or rename one"
            )
        if not key and (heading.strip() or any(headings[index:])):
            note_ignored(source.context, source.name, heading.strip() or f"column {index + 1}")
        keys.append(key)
    return keys


class _Rows:
    """Rows with their line numbers. A stray quote costs its own line, and not those after it."""

    def __init__(self, lines: Iterator[Line], delimiter: str, source: Source) -> None:
        self._lines, self._delimiter, self._source = lines, delimiter, source
        self._again: deque[Line] = deque()
        self._taken: list[Line] = []

    def _feed(self) -> Iterator[str]:
        while line := self._again.popleft() if self._again else next(self._lines, None):
            self._taken.append(line)
            yield line.text

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        while True:
            try:
                for cells in csv.reader(
                    self._feed(), delimiter=self._delimiter, skipinitialspace=True, strict=True
                ):
                    number = self._taken[0].number
                    self._taken.clear()
                    yield number, cells
                return
            except csv.Error:
                first, *rest = self._taken
                self._taken.clear()
                self._again.extendleft(reversed(rest))
                # Spaces after a closing quote are harmless, though strict reading refuses them.
                mended = re.sub(f'" +(?={re.escape(self._delimiter)}|\\s*$)', '"', first.text)
                if mended != first.text:
                    self._again.appendleft(Line(first.number, mended))
                else:
                    self._source.context.reject(
                        self._source.place(first.number), "a quotation mark is stray or unclosed"
                    )
