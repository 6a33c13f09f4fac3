"""Find the size and the time among the cells of a row."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from search.values import InvalidValue
from search.values.sizes import parse_size
from search.values.times import (
    TIME_PATTERN,
    DateOrder,
    detect_date_order,
    parse_time,
    with_year_first,
)

NAME = "\0"
"""Stands among the cells where the entry's link does."""

_TIME = re.compile(rf"(?<![\w.])(?:{TIME_PATTERN.pattern})(?![0-9:])", TIME_PATTERN.flags)
# A recent time as `ls` writes it, with no year. It is removed, or its day would be read as a size.
_YEARLESS = re.compile(
    r"\b(?:[A-Za-z]{3} +[0-9]{1,2}|[0-9]{1,2} [A-Za-z]{3}) +[0-9]{1,2}:[0-9]{2}\b"
)
_CLOCK = re.compile(r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: [AP]M)?")
_HALF_FIRST = re.compile("(?:(오전|上午|午前)|오후|下午|午後) ?([0-9:]+)")
_NUMBER = r"[0-9]{1,3}(?:[ \xa0][0-9]{3})+(?:[.,][0-9]+)?|[0-9][0-9.,']*"
_UNIT = r"[KMGTP](?:i?(?:bytes?|[Bo]))?|[КМГТ]Б|bytes?|octets?|байта?|B"
_SIZE = re.compile(rf"[(\[]?(?:size:? ?)?({_NUMBER})[ \xa0]?({_UNIT})?[)\]]?", re.IGNORECASE)
_SIZE_IN_TEXT = re.compile(rf"(?<![\w.,-])([0-9][0-9.,]*) ?({_UNIT})(?![\w-])", re.IGNORECASE)
_UNIT_ALONE = re.compile(_UNIT, re.IGNORECASE)
_SIZE_HEADING = re.compile(
    r"(?:file ?)?(?:size|bytes|length|größe|taille|tamaño|размер|大小)"
    rf"(?:[ ,(\[]+(?:in )?({_UNIT})[)\]]?)?\W*",
    re.IGNORECASE,
)
_PERMISSIONS = re.compile(r"([-dl])(?:[-r][-w][-xsStT]){1,3}(?!\S)")
_FOLDER_WORD = re.compile(
    r"[<\[(]?(?:dir|(?:inode/|httpd/unix-)?directory|(?:file )?folder|collection|(?:datei)?ordner"
    r"|verzeichnis|dossier|répertoire|carpeta|directorio|cartella|папка|目录|文件夹|[📁📂])[>\])]?",
    re.IGNORECASE,
)
_PREFIXES = str.maketrans("КМГТ", "KMGT")


@dataclass(slots=True)
class Columns:
    size: int | None = None
    size_is_exact: bool = True
    time: str | None = None
    says_directory: bool = False

    @property
    def has_any(self) -> bool:
        return self.size is not None or self.time is not None

    @property
    def has_both(self) -> bool:
        return self.size is not None and self.time is not None


def read_columns(
    cells: Iterable[str], machine_time: str | None, machine_size: str | None
) -> Columns:
    columns = Columns(time=machine_time)
    before: list[str] = []
    pieces = before
    after: list[str] = []
    for cell in cells:
        if cell == NAME:
            pieces = after
            continue
        if not cell.isascii():
            cell = _HALF_FIRST.sub(lambda m: f"{m[2]} {'AM' if m[1] else 'PM'}", cell)
            cell = cell.replace("\u202f", " ")
        if permissions := _PERMISSIONS.match(cell):
            # In a line from `ls`, the size before "Mar 15 14:07" could pass for the day.
            cell = _YEARLESS.sub("\t", cell)
        if cell.count(":") > 1:
            cell = with_year_first(cell)
        if columns.time and ":" not in columns.time and _CLOCK.fullmatch(cell):
            columns.time += f" {cell}"
            continue
        if time := _TIME.search(cell):
            columns.time = columns.time or time[0].strip()
            cell = _TIME.sub("\t", cell)
        cell = _YEARLESS.sub("\t", cell)
        if permissions:
            columns.says_directory |= permissions[1] == "d"
            cell = re.sub(" +(?![KMGT]?i?B\\b)", "\t", cell, flags=re.IGNORECASE)
        pieces += filter(
            None, (p.strip(" \xa0\r,") for p in re.split(r"[\t\n|]|[ \xa0]{2,}| - |, ", cell))
        )
    columns.says_directory |= after[:1] == ["/"] or any(map(_FOLDER_WORD.fullmatch, before + after))

    # Prefer a number with a unit, since a bare one may be a count, and then the nearest the name.
    pieces = _with_units(after) + _with_units(before)[::-1]
    sizes = [match for piece in pieces if (match := _SIZE.fullmatch(piece))]
    sizes = sizes or [
        m for piece in pieces if len(piece) < 30 and (m := _SIZE_IN_TEXT.search(piece))
    ]
    for match in sorted(sizes, key=lambda m: (not m[2], _prefix(m[2]) != "")):
        with suppress(InvalidValue):
            columns.size, columns.size_is_exact = parse_size(match[1] + _prefix(match[2]))
            break
    if columns.size is not None and not columns.size_is_exact and machine_size:
        with suppress(InvalidValue):
            size, is_exact = parse_size(machine_size)
            if is_exact and abs(size - columns.size) <= size / 2:
                columns.size, columns.size_is_exact = size, True
    return columns


def name_in(text: str) -> str:
    """Return the first piece of a cell or a line that is not a size, a time or another column."""
    for piece in re.split(r"[\t\n|]|[ \xa0]{2,}", _YEARLESS.sub("\t", _TIME.sub("\t", text))):
        piece = piece.strip()
        patterns = (_SIZE, _UNIT_ALONE, _CLOCK, _FOLDER_WORD)
        is_column = _PERMISSIONS.fullmatch(piece) or any(p.fullmatch(piece) for p in patterns)
        if re.search(r"\w", piece) and not is_column:
            return piece
    return ""


def _with_units(pieces: list[str]) -> list[str]:
    """Join each number to its unit, which may be in an element of its own."""
    joined: list[str] = []
    for piece in pieces:
        if joined and joined[-1][-1].isdigit() and _UNIT_ALONE.fullmatch(piece):
            joined[-1] += piece
        else:
            joined.append(piece)
    return joined


def size_heading(text: str) -> str | None:
    """Return the unit that a size column's heading gives: "" for bytes, None for other text."""
    match = _SIZE_HEADING.fullmatch(text)
    return _prefix(match[1]) if match else None


def is_name_heading(text: str) -> bool:
    return bool(re.fullmatch(r"(?:file ?)?name\W*|files?", text, re.IGNORECASE))


def is_modified_heading(text: str) -> bool:
    return bool(re.search("modif|changed|updated", text, re.IGNORECASE)) and len(text) < 30


def is_time_heading(text: str) -> bool:
    return is_modified_heading(text) or bool(re.fullmatch(r"(?:date|time)\W*", text, re.IGNORECASE))


def size_under_heading(text: str, unit: str) -> tuple[int, bool] | None:
    """Read a bare number as a size in its heading's unit. None for any other text."""
    if (match := _SIZE.fullmatch(text)) and not match[2]:
        with suppress(InvalidValue):
            return parse_size(match[1] + unit)
    return None


def _prefix(unit: str | None) -> str:
    letter = (unit or "B")[0].upper().translate(_PREFIXES)
    return letter if letter in "KMGTP" else ""


def date_order(times: Iterable[str]) -> DateOrder | None:
    """Infer whether a page writes the day or the month first, from a day past the 12th."""
    has_half = False
    for text in times:
        if order := detect_date_order(text):
            return order
        has_half |= bool(re.match(r"[0-9]{1,2}[/-][0-9]{1,2}[/-].*[AP]M", text))
    # With nothing else to go by, a twelve-hour clock means the American order, as on IIS.
    return DateOrder.MONTH_FIRST if has_half else None


def read_time(text: str, order: DateOrder | None) -> tuple[int | None, bool]:
    """Return a time and whether it is exact. An ambiguous time is None."""
    try:
        moment = parse_time(text, order)
    except InvalidValue:
        return None, False
    return moment.seconds, moment.has_zone and moment.span_seconds == 1
