"""Read web archive indexes: CDX, CDXJ, and the Wayback Machine's answers in text or JSON."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from search.ingest.formats.json_stream import items
from search.ingest.formats.url_list import is_directory
from search.ingest.rows import read_row
from search.ingest.source import Source, first_lines
from search.values import InvalidValue
from search.values.hashes import HEX_LENGTHS, kind_of_hash
from search.values.media_types import parse_media_type
from search.values.record import Record

_LETTERS = {"a": "url", "b": "timestamp", "m": "mime", "s": "status", "k": "digest"}
_WORDS = {"original": "url", "mimetype": "mime", "statuscode": "status"}
_WAYBACK = ["urlkey", "timestamp", "url", "mime", "status", "digest", "length"]
_ROW = re.compile(r"\S+ [0-9]{14,17} (?:\{|\S+ \S+ \S+ \S+)")
# A resume key follows a blank line. It is URL-encoded, or compressed and in base64.
_RESUME_KEY = re.compile(r"\S+(?:\+|%20)[0-9]{14}\S*|eJ[\w+/=%-]+")
_JSON_ARRAY = re.compile(r'\s*\[\s*\[[^\]]*"(?:timestamp|original)"')
_JSON_LINE = re.compile(r'\{(?=.*"urlkey"\s*:)(?=.*"timestamp"\s*:)')
_NOT_FROM_THE_WEB = re.compile(r"(?!https?:)[a-z][a-z0-9+-]*:(?![0-9]+(?:/|$))", re.IGNORECASE)
# A digest is of the bytes as they were sent, and servers compress any type but these on the way.
_ALREADY_COMPRESSED = re.compile(
    r"^(?:video|audio)/|[/-](?:g?zip|bzip2|xz|zstd|7z|rar|jpeg|png|gif)\b"
)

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
        if _NOT_FROM_THE_WEB.match(url):
            source.skip("records that are not of http or https URLs, such as dns:")
        elif is_revisit and status != "200" and digest not in digests_seen:
            source.skip("revisits of something other than a capture here with status 200")
        elif status not in {"200", "-"}:
            source.skip("captures whose status is not 200")
        elif is_directory(url):
            source.skip("directories")
        else:
            if status == "-" and not is_revisit:
                source.context.note(f"{source.name}: captures with no status are taken to be 200")
            digests_seen.add(digest)
            # `length` is that of the archive's record, and no use as the file's size.
            row = {"url": url, "last_seen": str(capture.get("timestamp"))[:14]}
            row |= _media_type(capture) | ({} if "truncated" in capture else _hash(digest))
            if record := read_row(row, source.context, place):
                record.hash_is_unsure = not _ALREADY_COMPRESSED.search(record.mime or "")
                yield record


def _media_type(capture: dict[str, Any]) -> dict[str, str]:
    for key in ("mime-detected", "mime"):
        with suppress(InvalidValue):
            if (name := parse_media_type(str(capture.get(key)))) != "warc/revisit":
                return {"mime": name}
    return {}


def _hash(digest: str) -> dict[str, str]:
    label, _, value = digest.rpartition(":")
    # With no label, hex is known by its length. Base32 is SHA1, or SHA256 if it is longer.
    is_base32 = re.fullmatch("[A-Z2-7]{32}|[A-Za-z2-7]{52}=*", value)
    bare_kind = (None if is_base32 else kind_of_hash(value)) or ("sha256" if value[51:] else "sha1")
    kind = label.lower().replace("-", "") or bare_kind
    if kind not in HEX_LENGTHS:
        return {}
    if kind_of_hash(value) != kind:
        with suppress(ValueError):
            value = base64.b32decode(value.upper() + "=" * (-len(value) % 8)).hex() or value
    return {kind: value}


def _from_array(source: Source) -> Iterator[_Capture]:
    names = None
    for place, cells in items(source, "item"):
        if not isinstance(cells, list):
            source.context.reject(place, "not a JSON array")
        elif not cells:
            _note_resume_key(source)
            return
        elif names is None:
            names = [_WORDS.get(str(name), str(name)) for name in cells]
        else:
            yield place, dict(zip(names, cells, strict=False))


def _note_resume_key(source: Source) -> None:
    source.context.note(f"{source.name}: skipped a resume key, which says that more pages exist")


def _from_lines(source: Source) -> Iterator[_Capture]:
    names, is_blank = _WAYBACK, False
    for number, line in source.lines():
        place, cells = source.place(number), line.split()
        follows_blank, is_blank = is_blank, not cells
        if is_blank or line.startswith(("!", "@")):
            continue
        if cells[0] == "CDX":
            names = [
                _LETTERS.get(letter, "urlkey" if letter in "NA" else letter) for letter in cells[1:]
            ]
        elif {"timestamp", "original"} <= set(cells) or {"timestamp", "url"} <= set(cells):
            names = [_WORDS.get(name, name) for name in cells]
        elif (
            len(cells) == 1
            and line[0] != "{"
            and (follows_blank or _RESUME_KEY.fullmatch(cells[0]))
        ):
            _note_resume_key(source)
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
