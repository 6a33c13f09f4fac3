"""Read the output of hashdeep."""

import re
from collections.abc import Iterator

from search.ingest.context import Unreadable
from search.ingest.paths import Paths
from search.ingest.source import Source, first_lines
from search.values.algorithms import algorithms_in
from search.values.hashes import HEX_LENGTHS
from search.values.record import Record
from search.values.text import quoted

_TOP = "## Invoked from: "
_ROW_START = re.compile("[0-9a-fA-F]+,[0-9a-zA-Z]{8}")
_UP_TO_THE_NAME = re.compile("^(?:[0-9a-zA-Z]+,)+")
# The start of a row that was cut short, or an error message.
_NO_PART_OF_A_NAME = re.compile(
    "^[0-9]+(?:,[0-9a-fA-F]*(?:,|$)|$)|^hashdeep: |: [A-Z][a-z]+[ /][a-z]"
)


def recognises(head: str) -> bool:
    return any(line.startswith("%%%% HASHDEEP") for line in first_lines(head, 5))


def read(source: Source) -> Iterator[Record]:
    first_paths = [
        _UP_TO_THE_NAME.sub("", line.removeprefix(_TOP))
        for line in first_lines(source.head, 1000)
        if line.startswith(_TOP) or _ROW_START.match(line)
    ]
    paths = Paths(source, "hashdeep's output", first_paths)
    for number, values, paths.top in _rows(source):
        if record := paths.record(source.place(number), values.pop("filename"), values):
            yield record


def _rows(source: Source) -> Iterator[tuple[int, dict[str, str], str]]:
    """Yield each row. Nothing is quoted, so a name with a line break continues on the next line."""
    columns, top = ["size", "md5", "sha256", "filename"], ""
    row: tuple[int, dict[str, str], str] | None = None
    for number, text in source.lines(keeps_bytes=True):
        line = text.rstrip("\r\n")
        cells = line.split(",", len(columns) - 1)
        if line.startswith("%%%% ") and "," in line:
            columns = _columns(line[5:], source, number)
        elif line.startswith(_TOP):
            top = line.removeprefix(_TOP).strip()
        elif line.startswith(("%%%%", "##")) or not line.strip():
            continue
        elif len(cells) == len(columns) and _ROW_START.match(line):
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


def _columns(header: str, source: Source, number: int) -> list[str]:
    columns = [(algorithms_in(name) or [name.strip().lower()])[0] for name in header.split(",")]
    if columns[-1] != "filename":
        raise Unreadable(f"the header in line {number} does not end with filename")
    for other in sorted(set(columns) - {"size", "filename", *HEX_LENGTHS}):
        source.context.note(f"{source.name}: the {quoted(other)} column is ignored")
    return columns
