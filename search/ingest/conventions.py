"""Infer a table's decimal mark and date order from its first rows."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from search.ingest.context import Context, Unreadable
from search.ingest.rows import read_row
from search.values.record import Record
from search.values.text import quoted
from search.values.times import detect_date_order

ROWS_EXAMINED = 5000

_TIMES = ("modified", "first_seen", "last_seen")
_SIZE = re.compile(r"\s*([0-9][0-9.,]*)\s*([KMGTPE]?)[A-Z]*\s*", re.IGNORECASE)
_THREE_DIGITS_FOLLOW = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_OTHER_MARK = {".": ",", ",": "."}

Row = tuple[str, dict[str, str]]
"""Its place, and its cells by key."""


def read_table(rows: Iterator[Row], context: Context, *, expects_point: bool) -> Iterator[Record]:
    """Read rows as records. `expects_point` makes a point the default decimal mark."""
    first: list[Row] = []
    failure = None
    try:
        first.extend(islice(rows, ROWS_EXAMINED))
    except Unreadable as error:
        failure = error
    marks = {_decimal_mark(row.get("size", "")) for _, row in first} - {None}
    # With a year of two digits, 25-03-04 does not show which number is the day.
    dates = (text for _, row in first for key in _TIMES if _has_year(text := row.get(key, "")))
    orders = set(filter(None, map(detect_date_order, dates)))
    order = orders.pop() if len(orders) == 1 else None
    for place, row in chain(first, rows):
        if mark := _ambiguous_mark(size := row.get("size", "")):
            if len(marks) == 1:
                row["size"] = size.replace(mark, "." if mark in marks else "")
            elif expects_point and not marks:
                context.note(
                    "No size shows the decimal mark, so 2,500 KB is read as 2500 KB, "
                    "and 2.500 KB as 2.5 KB."
                )
            else:
                cause = (
                    f"{quoted(mark)} could mark decimals or thousands, and other rows do not tell"
                )
                context.reject(place, f"size: in {quoted(size)}, {cause}; give it in bytes")
                continue
        if record := read_row(row, context, place, order):
            yield record
    if failure:
        raise failure


def _has_year(date: str) -> bool:
    return bool(re.match(r"\s*[0-9]+[/-][0-9]+(?:/|-[0-9]{4})", date))


def _ambiguous_mark(size: str) -> str | None:
    """Return the mark in a size such as 2,500 GB, where it could mean decimals or thousands."""
    match = None if size.isdigit() else _SIZE.fullmatch(size)
    number = _THREE_DIGITS_FOLLOW.fullmatch(match[1]) if match and match[2] else None
    return number[1] if number else None


def _decimal_mark(size: str) -> str | None:
    """Return the decimal mark that a size proves its file to use, if any."""
    match = _SIZE.fullmatch(size)
    marks = re.findall("[.,]", match[1]) if match else []
    if not match or not marks or _ambiguous_mark(size):
        return None
    is_grouped = marks.count(marks[-1]) > 1 or _THREE_DIGITS_FOLLOW.fullmatch(match[1])
    return _OTHER_MARK[marks[-1]] if is_grouped else marks[-1]
