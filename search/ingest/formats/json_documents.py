"""Records as a JSON array, a saved answer of /json or of the API, and rclone's lsjson."""

import re
from collections.abc import Iterator
from typing import Any

from search.ingest.formats.json_lines import with_record_keys
from search.ingest.formats.json_stream import items
from search.ingest.paths import base_url_of, url_of_path
from search.ingest.rows import read_row
from search.ingest.source import Source
from search.values import InvalidValue
from search.values.hashes import HEX_LENGTHS
from search.values.record import Record

_ANSWER = re.compile(r'\s*\{[^{\[]*"(data|results)"\s*:\s*\[')


def _objects(source: Source, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, item in items(source, prefix):
        if isinstance(item, dict):
            yield place, item
        else:
            source.context.reject(place, "not a JSON object")


def _top_objects(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    return _objects(source, "item" if source.head.lstrip().startswith("[") else "")


def is_array(head: str) -> bool:
    """Or objects one after another, each over several lines, as jq prints them."""
    return bool(re.match(r"\s*(?:\[\s*[{\]]|\{[ \t]*[\r\n])", head))


def read_array(source: Source) -> Iterator[Record]:
    for place, item in _top_objects(source):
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


def is_rclone(head: str) -> bool:
    return bool(re.match(r'\s*\[?\s*\{\s*"(?=\w+")', head)) and all(
        re.search(f'"{key}"\\s*:', head[:10_000]) for key in ("Path", "IsDir")
    )


def read_rclone(source: Source) -> Iterator[Record]:
    base_url, context = base_url_of(source, "rclone's listing"), source.context
    for place, item in _top_objects(source):
        if item.get("IsDir"):
            continue
        try:
            url = url_of_path(str(item.get("Path") or item.get("Name") or ""), base_url, context)
        except InvalidValue as error:
            context.reject(place, error)
            continue
        # By key, since other kinds of hash have the same length. Old versions wrote SHA-1.
        given = item["Hashes"] if isinstance(item.get("Hashes"), dict) else {}
        hashes = {key.lower().replace("-", ""): value for key, value in given.items()}
        row = {
            "url": str(url),
            "size": None if item.get("Size") == -1 else item.get("Size"),
            "mime": item.get("MimeType"),
            "modified": item.get("ModTime"),
            **{kind: hashes.get(kind) for kind in HEX_LENGTHS},
        }
        if record := read_row(row, context, place):
            yield record
