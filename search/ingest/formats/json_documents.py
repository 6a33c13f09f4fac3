"""Read records from a JSON array, or from a saved answer of /json or of the API."""

import re
from collections.abc import Iterator
from typing import Any

from search.ingest.formats.json_lines import with_record_keys
from search.ingest.formats.json_stream import items
from search.ingest.rows import read_row
from search.ingest.source import Source
from search.values.record import Record

_ANSWER = re.compile(r'\s*\{[^{\[]*"(data|results)"\s*:\s*\[')


def _objects(source: Source, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, item in items(source, prefix):
        if isinstance(item, dict):
            yield place, item
        else:
            source.context.reject(place, "not a JSON object")


def top_objects(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    return _objects(source, "item" if source.head.lstrip().startswith("[") else "")


def is_array(head: str) -> bool:
    """Whether the text is a JSON array, or a series of multi-line objects as jq prints them."""
    return bool(re.match(r"\s*(?:\[\s*[{\]]|\{[ \t]*[\r\n])", head))


def read_array(source: Source) -> Iterator[Record]:
    for place, item in top_objects(source):
        if record := read_row(with_record_keys(item, source), source.context, place):
            yield record


def is_answer(head: str) -> bool:
    return bool(_ANSWER.match(head))


def read_answer(source: Source) -> Iterator[Record]:
    match = _ANSWER.match(source.head)
    for place, item in _objects(source, f"{match[1] if match else 'data'}.item"):
        modified, updated = item.pop("last-modified", None), item.pop("last-updated", None)
        # In /json an unknown modification time repeats the other one.
        item = {"modified": None if modified == updated else modified, "last_seen": updated} | item
        if record := read_row(with_record_keys(item, source), source.context, place):
            yield record
