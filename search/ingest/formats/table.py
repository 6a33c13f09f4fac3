"""Find the header of a CSV file or a sheet, and read the rows below it."""

from collections.abc import Sequence

from search.ingest.context import Unreadable
from search.ingest.rows import note_ignored, record_key
from search.ingest.source import Source
from search.values.spreadsheets import unescape_formula
from search.values.text import quoted

MAX_ROWS_ABOVE_HEADER = 50


def header_score(cells: Sequence[str]) -> tuple[bool, int] | None:
    """Score a row as a header by how many record keys it names. A title may name one by chance."""
    keys = set(map(record_key, cells)) - {None}
    return ("url" in keys, len(keys)) if keys & {"url", "filename"} else None


def keys_of(headings: Sequence[str], source: Source) -> list[str | None]:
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


def cells_by_key(keys: Sequence[str | None], cells: Sequence[str]) -> dict[str, str]:
    return {key: unescape_formula(cell) for key, cell in zip(keys, cells, strict=False) if key}
