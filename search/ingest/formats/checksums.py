"""The output of sha256sum, sha1sum, md5sum and their BSD and OpenSSL kin, and of hashdeep."""

import re
from collections.abc import Iterator
from typing import Any

from search.ingest.paths import base_url_of, url_of_path
from search.ingest.rows import read_row
from search.ingest.source import Source, first_lines
from search.values import InvalidValue
from search.values.hashes import HEX_LENGTHS, kind_of_hash
from search.values.record import Record
from search.values.text import quoted
from search.values.urls import Url

_PLAIN = re.compile(r"(?P<escaped>\\?)(?P<hex>[0-9a-fA-F]{32,128})(?: [ *]| |\t)(?P<name>.+)", re.S)
_TAGGED = re.compile(
    r"(?P<escaped>\\?)(?P<tag>[\w-]+) ?\((?P<name>.+)\) ?= (?P<hex>[0-9a-fA-F]{32,128})\s*", re.S
)
# The start of a row that was cut short, or an error message.
_NO_PART_OF_A_NAME = re.compile(
    "^[0-9]+(?:,[0-9a-fA-F]*(?:,|$)|$)|^hashdeep: |: [A-Z][a-z]+[ /][a-z]"
)
_TAGS = {"sha256": "sha256", "sha2256": "sha256", "sha1": "sha1", "md5": "md5"}
_ESCAPES = {"\\": "\\", "n": "\n", "r": "\r"}


def _row(
    source: Source, base_url: Url, number: int, path: str, values: Any, top: str = ""
) -> Record | None:
    place = source.place(number)
    try:
        url = url_of_path(path, base_url, source.context, top)
    except InvalidValue as error:
        source.context.reject(place, error)
        return None
    return read_row({**values, "url": str(url)}, source.context, place)


def _match_sum(line: str) -> re.Match[str] | None:
    return _PLAIN.fullmatch(line.lstrip(" ")) or _TAGGED.fullmatch(line.lstrip(" "))


def is_sums(head: str) -> bool:
    lines = [line for line in first_lines(head, 500) if not line.startswith(("#", ";"))]
    return any(map(_match_sum, lines[:10]))


def read_sums(source: Source) -> Iterator[Record]:
    base_url, context = base_url_of(source, "a list of checksums"), source.context
    has_begun = in_armour = False
    for number, text in source.lines(keeps_bytes=True):
        line = text.rstrip("\r\n")
        if line.startswith("-----"):
            in_armour = "BEGIN PGP SIGNATURE" in line
        elif in_armour or not line.strip() or line.startswith(("#", ";", "Hash: ")):
            continue
        elif match := _match_sum(line.removeprefix("- ")):
            has_begun, name, tag = True, match["name"], match.groupdict().get("tag")
            kind = _TAGS.get(tag.lower().replace("-", "")) if tag else kind_of_hash(match["hex"])
            if match["escaped"]:
                name = re.sub(r"\\([\\nr])", lambda escape: _ESCAPES[escape[1]], name)
            elif text.endswith("\r\n"):
                name = name.replace("\\", "/")  # Written on Windows.
            if name == "-":
                context.reject(
                    source.place(number), "it is the hash of standard input, not of a file"
                )
            elif not kind:
                what = quoted(tag) if tag else f"a hash of {len(match['hex'])} digits"
                context.reject(source.place(number), f"{what} is not SHA256, SHA1 or MD5")
            elif record := _row(source, base_url, number, name, {kind: match["hex"]}):
                yield record
        elif not has_begun and number < 10:
            context.note(f"{source.place(number)}: above the first checksum, so skipped")
        else:
            context.reject(source.place(number), "it is not a hash and a name")


def is_hashdeep(head: str) -> bool:
    return any(line.startswith("%%%% HASHDEEP") for line in first_lines(head, 5))


def read_hashdeep(source: Source) -> Iterator[Record]:
    base_url = base_url_of(source, "hashdeep's output")
    for number, values, top in _hashdeep_rows(source):
        if record := _row(source, base_url, number, values.pop("filename"), values, top):
            yield record


def _hashdeep_rows(source: Source) -> Iterator[tuple[int, dict[str, str], str]]:
    """Nothing is quoted. The name comes last, and a line break in it spills onto the next line."""
    columns, top = ["size", "md5", "sha256", "filename"], ""
    row: tuple[int, dict[str, str], str] | None = None
    for number, text in source.lines(keeps_bytes=True):
        line = text.rstrip("\r\n")
        cells = line.split(",", len(columns) - 1)
        if line.startswith("%%%% ") and line.rstrip().endswith("filename"):
            columns = line[5:].strip().split(",")
            for other in set(columns) - {"size", "filename", *HEX_LENGTHS}:
                source.context.note(f"{source.name}: the {quoted(other)} column is ignored")
        elif line.startswith("## Invoked from: "):
            top = line.removeprefix("## Invoked from: ").strip()
        elif line.startswith(("%%%%", "##")) or not line.strip():
            continue
        elif len(cells) == len(columns) and re.match("[0-9a-fA-F]+,[0-9a-zA-Z]{8}", line):
            if row:
                yield row
            row = (number, dict(zip(columns, cells, strict=True)), top)
        elif row and not _NO_PART_OF_A_NAME.search(line):
            row[1]["filename"] += f"\n{line}"
            source.context.note(f"{source.place(number)}: read as the rest of the name above it")
        else:
            source.context.reject(source.place(number), f"it does not have {','.join(columns)}")
    if row:
        yield row
