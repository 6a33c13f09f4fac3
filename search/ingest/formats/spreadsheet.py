"""Records in the sheets of an xlsx workbook."""

import io
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from search.ingest.context import Unreadable
from search.ingest.formats.table import MAX_ROWS_ABOVE_HEADER, keys_of, merit_as_header
from search.ingest.rows import read_row
from search.ingest.source import Source
from search.values.record import Record
from search.values.spreadsheets import rearm
from search.values.text import quoted


def recognises(head: str) -> bool:
    return head.startswith("PK\x03\x04")


def read(source: Source) -> Iterator[Record]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.as_bytes().read()))
        has_records = False
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name)
            rows = (
                ([_text(cell) for cell in row] for row in sheet.iter_rows())
                if sheet.height
                else iter([])
            )
            top = list(islice(rows, MAX_ROWS_ABOVE_HEADER))
            merits = {i: merit for i, cells in enumerate(top) if (merit := merit_as_header(cells))}
            place = f"{source.name}, sheet {quoted(name)}"
            if not merits:
                source.context.note(f"{place}: skipped, as no header names a url column")
                continue
            has_records, header = True, max(merits, key=merits.__getitem__)
            keys = keys_of(top[header], source)
            for number, cells in enumerate(chain(top[header + 1 :], rows), header + 2):
                if any(map(str.strip, cells)) and cells != top[header]:
                    row = {key: rearm(cell) for key, cell in zip(keys, cells, strict=False) if key}
                    if record := read_row(row, source.context, f"{place}, row {number}"):
                        yield record
    except CalamineError as error:
        raise Unreadable(f"it is not a sound xlsx workbook: {error}") from error
    if not has_records:
        raise Unreadable("no sheet has a header that names a url column")


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, date) else str(cell)
