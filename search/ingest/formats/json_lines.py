"""Read JSON Lines: one record on each line."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from search.ingest.rows import note_ignored, read_row, record_key
from search.ingest.source import Source, first_lines
from search.values.record import RECORD_KEYS, Record

_KEYS = frozenset(RECORD_KEYS)


def recognises(head: str) -> bool:
    # A damaged first line, as `tail -c` leaves one, should not hide the good ones after it.
    starts = [line.lstrip()[:2] for line in first_lines(head, 5)]
    return not starts[0].startswith("[") and any(re.fullmatch('{["} ]', start) for start in starts)


def read(source: Source) -> Iterator[Record]:
    context = source.context
    for number, line in source.lines():
        if line.isspace() or not line:
            continue
        place = source.place(number)
        try:
            row = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            context.reject(place, f"not valid JSON at column {error.pos + 1}: {error.msg}")
            continue
        if not isinstance(row, dict):
            context.reject(place, "not a JSON object")
        elif record := read_row(with_record_keys(row, source), context, place):
            yield record


def with_record_keys(row: dict[str, Any], source: Source) -> dict[str, Any]:
    if _KEYS.issuperset(row):
        return row
    renamed = dict(row)
    for heading in sorted(row.keys() - _KEYS):
        key = record_key(heading)
        if key and renamed.get(key) is None:
            renamed[key] = row[heading]
        else:
            note_ignored(source.context, source.name, heading)
    return renamed
