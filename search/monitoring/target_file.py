"""Reading a file of targets: one URL a line, CSV with a header, or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BufferedIOBase
from itertools import chain, islice
from typing import Any

from search.ingest.context import Context, Unreadable
from search.ingest.formats.table import MAX_ROWS_ABOVE_HEADER
from search.ingest.formats.url_list import NEEDS_HEADER, has_more_columns
from search.ingest.source import Line, Source
from search.monitoring.forms import TARGET_FIELDS, TargetForm, parse_day
from search.monitoring.target_edits import COVERAGE_KEYS, Row
from search.values import InvalidValue
from search.values.spreadsheets import unescape_formula
from search.values.text import counted, printable, quoted
from search.web.edits import BadFields

BLANK_CELL = "(none)"
"""In CSV this clears a field, since an empty cell leaves it as it is."""

_DELIMITERS = ",;\t|"
_HEADER = re.compile(rf'(?i)(?:^|[{_DELIMITERS}])[ "]*url[ "]*(?:[{_DELIMITERS}]|\s*$)')
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}\.000")


def _name_of(heading: str) -> str:
    return re.sub(r"\W+", "_", heading.lower()).strip("_").replace("ized", "ised")


_FIELD_BY_LABEL = {_name_of(str(f.label)): name for name, f in TargetForm.base_fields.items()}


def read_targets(
    name: str, stream: BufferedIOBase, context: Context, defaults: dict[str, Any]
) -> list[Row]:
    """Return a file's rows, with the defaults where they have no value. Raises `BadFields`."""
    remarks: list[str] = []
    own_context = replace(context, log=remarks.append)
    try:
        source = Source(printable(name), stream, own_context)
        rows = [
            Row(f"Line {number}, ", defaults | _with_date(values, context))
            for number, values in _values_by_line(source)
        ]
    except Unreadable as error:
        raise BadFields([f"The file cannot be read: {error}"]) from None
    if own_context.rejected:
        raise BadFields(remarks)
    if not rows:
        raise BadFields(["The file holds no URL."])
    for remark in remarks:
        context.log(remark)
    return rows


def _with_date(values: dict[str, Any], context: Context) -> dict[str, Any]:
    """Read the date in the order that the user named. The form reports a bad one."""
    if context.date_order and isinstance(text := values.get("authorised_until"), str):
        with suppress(InvalidValue):
            return values | {"authorised_until": parse_day(text, context.date_order)}
    return values


def _values_by_line(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    if source.is_zip:
        raise Unreadable("it is a workbook or an archive; save it as CSV")
    lines = source.lines()
    top = list(islice(filter(_has_content, lines), 1))
    if top and top[0].text.lstrip().startswith(("{", "[")):
        return _json_rows(chain(top, lines), source)
    # A title may come before the header, but a URL may not.
    while top and not _HEADER.search(top[-1].text):
        is_title = "://" not in top[-1].text and len(top) < MAX_ROWS_ABOVE_HEADER
        if not (is_title and (line := next(filter(_has_content, lines), None))):
            return _listed_urls(chain(top, lines))
        top.append(line)
    for number, text in top[:-1]:
        if not text.lower().startswith("sep="):
            source.context.note(f"Line {number} is above the header, so it was skipped.")
    return _csv_rows(top[-1].text, lines, source) if top else iter(())


def _has_content(line: Line) -> bool:
    return bool(line.text.strip(f' "\r\n{_DELIMITERS}')) and not line.text.startswith("#")


def _listed_urls(lines: Iterator[Line]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, text in filter(_has_content, lines):
        if has_more_columns(text):
            raise Unreadable(f"in line {number}, {NEEDS_HEADER}")
        yield number, {"url": text.strip()}


def _json_rows(lines: Iterator[Line], source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, text in filter(_has_content, lines):
        try:
            values = json.loads(text)
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise Unreadable(f"line {number} is not a JSON object; write one object on each line")
        names = _field_names(list(values), "key", source)
        yield number, {n: value for n, value in zip(names, values.values(), strict=True) if n}


def _csv_rows(
    header: str, lines: Iterator[Line], source: Source
) -> Iterator[tuple[int, dict[str, Any]]]:
    delimiter = max(_DELIMITERS, key=header.count)
    headings = _cells(header, iter(()), delimiter, "the header")
    names = _field_names(headings, "column", source)
    for number, text in filter(_has_content, lines):
        cells = _cells(text, lines, delimiter, f"line {number}")
        if cells == headings:
            continue
        if any(cells[len(names) :]):
            shape = f"{counted(len(cells), 'cell')} under {counted(len(names), 'heading')}"
            raise Unreadable(f"line {number} has {shape}; quote a value that has {delimiter!r}")
        values = {n: unescape_formula(c) for n, c in zip(names, cells, strict=False) if n and c}
        for name, cell in values.items():
            if _THOUSANDS_OR_DECIMALS.fullmatch(cell):
                raise Unreadable(
                    f"in line {number}, {name} {quoted(cell)} could be thousands or decimals; "
                    "write it with no point"
                )
        yield number, {n: None if cell == BLANK_CELL else cell for n, cell in values.items()}


def _cells(first: str, rest: Iterator[Line], delimiter: str, place: str) -> list[str]:
    """Read one row. It takes further lines only if a quoted cell goes on in them."""
    texts = chain([first], (line.text for line in rest))
    # Spaces after a closing quote are harmless, though strict reading refuses them.
    tidy = (re.sub(f'" +(?={re.escape(delimiter)}|\\s*$)', '"', text) for text in texts)
    try:
        row = next(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise Unreadable(f"in {place}, a quotation mark is stray or unclosed ({error})") from None
    return [cell.strip() for cell in row]


def _field_names(headings: list[str], kind: str, source: Source) -> list[str | None]:
    """Return the field that each heading gives, by its name or by its label in the admin."""
    names: list[str | None] = []
    for heading in headings:
        name = _FIELD_BY_LABEL.get(_name_of(heading), _name_of(heading))
        if name in names:
            raise Unreadable(f"two {kind}s give {name}; remove or rename one")
        if heading and name not in (*TARGET_FIELDS, *COVERAGE_KEYS):
            source.context.note(f"Ignored the {kind} {quoted(heading)}.")
        names.append(name if name in TARGET_FIELDS else None)
    return names
