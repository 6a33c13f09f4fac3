"""Web archive indexes: CDX files, the Wayback Machine's answers in text or JSON, and CDXJ."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from search.ingest.formats.json_stream import items
from search.ingest.rows import read_row
from search.ingest.source import Source, first_lines
from search.values import InvalidValue
from search.values.hashes import HEX_LENGTHS
from search.values.media_types import parse_media_type
from search.values.record import Record
from search.values.urls import parse_url

_LETTERS = {"a": "url", "b": "timestamp", "m": "mime", "s": "status", "k": "digest"}
_WORDS = {"original": "url", "mimetype": "mime", "statuscode": "status"}
_WAYBACK = ["urlkey", "timestamp", "url", "mime", "status", "digest", "length"]
_ROW = re.compile(r"\S+ [0-9]{14,17} (?:\{|\S+ \S+ \S+ \S+)")
_JSON_ARRAY = re.compile(r'\s*\[\s*\[[^\]]*"(?:timestamp|original)"')
_JSON_LINE = re.compile(r'\{(?=.*"urlkey"\s*:)(?=.*"timestamp"\s*:)')

_Capture = tuple[str, dict[str, Any]]


def recognises(head: str) -> bool:
    lines = first_lines(head, 5)
    return bool(_JSON_ARRAY.match(head)) or any(
        line.lstrip().startswith("CDX ") or _ROW.match(line) or _JSON_LINE.match(line)
        for line in lines
    )


def read(source: Source) -> Iterator[Record]:
    captures = _from_array(source) if _JSON_ARRAY.match(source.head) else _from_lines(source)
    # Indexes are sorted by URL, so a revisit follows the capture that it repeats.
    last_key = None
    digests_seen: set[str] = set()
    for place, capture in captures:
        url, status, digest = (str(capture.get(key) or "-") for key in ("url", "status", "digest"))
        key = capture.get("urlkey") or url
        if key != last_key:
            last_key, digests_seen = key, set()
        is_revisit = capture.get("mime") == "warc/revisit"
        if is_revisit and status != "200" and digest not in digests_seen:
            source.skip("revisits of something other than a capture here with status 200")
        elif status not in {"200", "-"}:
            source.skip("captures whose status is not 200")
        elif _is_directory(url):
            source.skip("directories")
        else:
            if status == "-" and not is_revisit:
                source.context.note(f"{source.name}: captures with no status are taken to be 200")
            digests_seen.add(digest)
            # `length` is that of the archive's record, and no use as the file's size.
            row = {"url": url, "last_seen": str(capture.get("timestamp"))[:14]}
            row |= _media_type(capture) | ({} if "truncated" in capture else _hash(digest))
            if record := read_row(row, source.context, place):
                yield record


def _is_directory(text: str) -> bool:
    with suppress(InvalidValue):
        url = parse_url(text)
        return not url.name and not url.query
    return False


def _media_type(capture: dict[str, Any]) -> dict[str, str]:
    for key in ("mime-detected", "mime"):
        with suppress(InvalidValue):
            if (name := parse_media_type(str(capture.get(key)))) != "warc/revisit":
                return {"mime": name}
    return {}


def _hash(digest: str) -> dict[str, str]:
    label, _, value = digest.rpartition(":")
    kind = label.lower().replace("-", "") or "sha1"
    if kind not in HEX_LENGTHS:
        return {}
    if len(value) != HEX_LENGTHS[kind]:
        with suppress(ValueError):
            value = base64.b32decode(value.upper() + "=" * (-len(value) % 8)).hex() or value
    return {kind: value}


def _from_array(source: Source) -> Iterator[_Capture]:
    names = None
    for place, cells in items(source, "item"):
        if not isinstance(cells, list):
            source.context.reject(place, "not a JSON array")
        elif not cells:
            source.context.note(f"{source.name}: it ends with a resume key, so more pages exist")
            return
        elif names is None:
            names = [_WORDS.get(str(name), str(name)) for name in cells]
        else:
            yield place, dict(zip(names, cells, strict=False))


def _from_lines(source: Source) -> Iterator[_Capture]:
    names = _WAYBACK
    for number, line in source.lines():
        place, cells = source.place(number), line.split()
        if not cells or line.startswith(("!", "@")):
            continue
        if cells[0] == "CDX":
            names = [
                _LETTERS.get(letter, "urlkey" if letter in "NA" else letter) for letter in cells[1:]
            ]
        elif line.startswith("{") or (cells[2:] and cells[2].startswith("{")):
            try:
                capture = orjson.loads(line if line[0] == "{" else line.split(None, 2)[2])
            except orjson.JSONDecodeError as error:
                source.context.reject(place, f"not valid JSON: {error.msg}")
            else:
                yield place, dict(zip(names[:2], cells, strict=False)) | capture
        elif len(cells) == len(names) or (names is _WAYBACK and len(cells) in (6, 9, 11)):
            yield place, dict(zip(names, cells, strict=False))
        else:
            source.context.reject(place, f"it has {len(cells)} columns, not {len(names)}")
