"""Read records from the sheets of an xlsx workbook."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from search.ingest.context import Unreadable
from search.ingest.conventions import read_table
from search.ingest.formats.table import (
    MAX_ROWS_ABOVE_HEADER,
    cells_by_key,
    header_score,
    keys_of,
)
from search.ingest.source import Source
from search.values.record import Record
from search.values.text import quoted

_MAX_BYTES = 256 * 2**20
_MAX_CELLS = 10**7
_ADVICE = "save it as CSV, which has no limit"
_TOO_LARGE = f"the workbook is over the limit of 256 MB unpacked; {_ADVICE}"
_BROKEN = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{0,7})([0-9]{1,10})["']""")


def recognises(head: str) -> bool:
    return head.startswith("PK\x03\x04")


def read(source: Source) -> Iterator[Record]:
    try:
        workbook = CalamineWorkbook.from_filelike(_within_limits(source))
        has_records = False
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name)
            rows = (
                ([_text(cell) for cell in row] for row in sheet.iter_rows())
                if sheet.height
                else iter([])
            )
            top = list(islice(rows, MAX_ROWS_ABOVE_HEADER))
            scores = {i: score for i, cells in enumerate(top) if (score := header_score(cells))}
            place = f"{source.name}, sheet {quoted(name)}"
            if not scores:
                source.context.note(f"{place}: skipped, as no header names a url column")
                continue
            has_records, header = True, max(scores, key=scores.__getitem__)
            keys = keys_of(top[header], source)
            filled = (
                (f"{place}, row {number}", cells_by_key(keys, cells))
                for number, cells in enumerate(chain(top[header + 1 :], rows), header + 2)
                if any(map(str.strip, cells)) and cells != top[header]
            )
            yield from read_table(filled, source.context, expects_point=True)
    except CalamineError as error:
        raise Unreadable(f"it is not a sound xlsx workbook: {error}") from error
    if not has_records:
        raise Unreadable("no sheet has a header that names a url column")


def _within_limits(source: Source) -> io.BytesIO:
    """Load the workbook, unless it is too large.

    The library holds a whole sheet in memory, with room for every cell up to the farthest.
    """
    file = io.BytesIO(source.as_bytes().read(_MAX_BYTES + 1))
    if len(file.getbuffer()) > _MAX_BYTES:
        raise Unreadable(_TOO_LARGE)
    try:
        _check_members(zipfile.ZipFile(file))
    except _BROKEN as error:
        raise Unreadable(f"it is not a sound xlsx workbook: {error}") from error
    file.seek(0)
    return file


def _check_members(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
        raise Unreadable(_TOO_LARGE)
    for member in archive.infolist():
        rows = columns = 0
        # Reading to the end also shows that the size is true.
        with archive.open(member) as stream:
            tail = b""
            while chunk := stream.read(2**20):
                cells = _CELL.findall(tail + chunk)
                columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
                rows, tail = max([rows, *(int(row) for _, row in cells)]), chunk[-40:]
        if rows * max(1, columns) > _MAX_CELLS:
            raise Unreadable(f"a sheet spans over the limit of {_MAX_CELLS:,} cells; {_ADVICE}")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, date) else str(cell)
