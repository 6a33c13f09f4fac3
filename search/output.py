"""Format records as JSON Lines, CSV, URLs or a table."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import orjson
from rich.cells import cell_len

from search.values.record import RECORD_KEYS, Record, Status
from search.values.sizes import format_size
from search.values.spreadsheets import escape_formula
from search.values.text import printable
from search.values.times import format_plain

# Legal in JSON, but a terminal obeys them, or a reader takes them for the end of a line.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_ROWS_MEASURED = 1000
# CSV can hold the values of these as they are: numbers, and text that this code has written.
_PLAIN_KEYS = {"url", "ip", "asn", "sha256", "sha1", "md5", "expected_sha256", "size", "status"}
_PLAIN_KEYS |= {"country_code", "modified", "first_seen", "last_seen", "inspected"}
_KEYS_TO_CONVERT = [key for key in RECORD_KEYS if key not in _PLAIN_KEYS]


class _Echo:
    """A file that makes `writerow` return its line."""

    write = staticmethod(str)


def _csv_writer() -> Any:
    return csv.writer(_Echo(), lineterminator="\n")


def to_json(value: Any) -> str:
    """Return JSON on one line that is safe to print in a terminal."""
    text = orjson.dumps(value).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE_IN_JSON.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def json_lines(records: Iterable[Record]) -> Iterator[str]:
    return (to_json(record.as_dict()) + "\n" for record in records)


def csv_lines(records: Iterable[Record]) -> Iterator[str]:
    writer = _csv_writer()
    yield writer.writerow(RECORD_KEYS)
    for record in records:
        public = record.as_dict()
        for key in _KEYS_TO_CONVERT:
            value = public[key]
            public[key] = (
                (_cell(value) if value else None) if type(value) is list else _cached_cell(value)
            )
        yield writer.writerow(public.values())


def csv_line(values: Iterable[Any]) -> str:
    line: str = _csv_writer().writerow(map(_cell, values))
    return line


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, dict):
        value = value["purl"]
    if isinstance(value, list):
        value = " ".join(map(_list_item, value))
    return escape_formula(printable(value)) if isinstance(value, str) else value


_cached_cell = lru_cache(maxsize=256, typed=True)(_cell)


def _list_item(item: str | dict[str, str]) -> str:
    if isinstance(item, str):
        return item
    return item["kind"] if "kind" in item else f"{item['name']}=={item['version']}"


def url_lines(records: Iterable[Record]) -> Iterator[str]:
    return (f"{record.url}\n" for record in records)


FORMATS: dict[str, Callable[[Iterable[Record]], Iterator[str]]] = {
    "jsonl": json_lines,
    "csv": csv_lines,
    "urls": url_lines,
}


def aligned(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield the lines of a table for a terminal, or none if there are no rows.

    The first rows set the widths, so that the rest can be streamed. No cell is cut.
    """
    texts = (["-" if cell is None else printable(str(cell)) for cell in row] for row in rows)
    if first := list(islice(texts, _ROWS_MEASURED)):
        widths = [max(map(cell_len, column)) for column in zip(headings, *first, strict=True)]
        for row in chain([headings], first, texts):
            cells = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
            yield "  ".join(cells).rstrip() + "\n"


def table(records: Sequence[Record]) -> Iterator[str]:
    """Yield a table for a terminal. The URL is last and never cut, so that it can be copied."""
    if records:
        yield f"{'SIZE':>10}  {'MODIFIED (UTC)':16}  {'SHA256':12}  CC  URL"
    for record in records:
        size = "" if record.size is None else format_size(record.size)
        modified = "" if record.modified is None else format_plain(record.modified)[:16]
        digest = (record.hashes.sha256 or b"").hex()[:12]
        country = record.facts.country_code or ""
        status = "" if record.status == Status.PRESENT else f"  ({record.status.word})"
        status += "  (refused)" if record.is_refused else ""
        status += "  (altered)" if record.expected else ""
        yield f"{size:>10}  {modified:16}  {digest:12}  {country:2}  {record.url}{status}"
