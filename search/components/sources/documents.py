"""Read the JSON or YAML documents in one file, each with its place for messages."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from search.components.sources import yaml_documents
from search.ingest.context import Unreadable
from search.ingest.formats.json_stream import items
from search.ingest.source import Source, first_lines
from search.values import InvalidValue

MAX_WHOLE_BYTES = 8 * 2**20
"""A file of JSON up to this size is parsed at once. A larger one is streamed."""

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")


class Document(NamedTuple):
    place: str
    value: Any


def parse_whole(place: str, data: bytes) -> Iterator[Document] | None:
    """Read a file that is one JSON value, as nearly all are. Return None for any other."""
    try:
        return _records_in(place, json.loads(data))
    except (ValueError, RecursionError):
        return None


def read_stream(source: Source, file_name: str) -> Iterator[Document]:
    """Read a file of any size and encoding. Raises `Unreadable`."""
    starts = first_lines(source.head, 5)
    start = "".join(starts).lstrip()[:1]
    if not start:
        is_long = len(source.head) > 10_000
        raise Unreadable("it starts with blank space over the limit" if is_long else "it is empty")
    if re.search(r"(?i)\.ya?ml(\.\w+)?$", file_name):
        return _yaml(source)
    if start != "[" and _is_json_lines(starts):
        return _json_lines(source)
    if start in "[{":
        found = items(source, "item" if start == "[" else "")
        return (each for place, value in found for each in _records_in(place, value))
    return _yaml(source)


def _is_json_lines(starts: list[str]) -> bool:
    """A damaged first line does not hide the good ones after it."""
    if len(starts) == 1:
        # Files with no last line feed may have been joined into one endless line.
        return starts[0].startswith("{") and '}{"' not in starts[0]
    return starts[0].strip() != "{" and any(re.match(r"\{.*\}\s*$", line) for line in starts)


def _json_lines(source: Source) -> Iterator[Document]:
    for number, line in source.lines():
        place = source.place(number)
        try:
            values = list(_values_in(line))
        except json.JSONDecodeError as error:
            source.context.reject(place, f"not valid JSON at column {error.pos + 1}: {error.msg}")
        except (ValueError, RecursionError):
            source.context.reject(place, "it is nested too deeply, or a number in it is too long")
        else:
            yield from (each for value in values for each in _records_in(place, value))


def _values_in(line: str) -> Iterator[Any]:
    end = 0
    while (start := _after_space(line, end)) < len(line):
        value, end = _DECODER.raw_decode(line, start)
        yield value


def _after_space(line: str, position: int) -> int:
    return match.end() if (match := _SPACE.match(line, position)) else position


def _yaml(source: Source) -> Iterator[Document]:
    rejected = source.context.rejected
    for document in yaml_documents.split(source.lines()):
        place = source.place(document.number) if document.number > 1 else source.name
        # One that has lost a line for its length has been reported, and would be misread.
        if source.context.rejected == rejected:
            try:
                if (value := yaml_documents.parse(document)) is not None:
                    yield from _records_in(place, value)
            except InvalidValue as error:
                source.context.reject(place, error)
        rejected = source.context.rejected


def _records_in(place: str, value: Any) -> Iterator[Document]:
    if isinstance(value, dict) and "id" not in value:
        value = value.get("vulns", value)  # As in a saved answer of OSV's API.
    if isinstance(value, list):
        return (Document(f"{place}, item {n}", each) for n, each in enumerate(value, 1))
    return iter([Document(place, value)])
