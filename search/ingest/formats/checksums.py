"""Lists of checksums, as sha256sum, md5deep, BSD's tools and OpenSSL write them.

A digest's length does not tell SHA256 from BLAKE2s. So where a line, a heading above it or the
file's own name gives the algorithm or the columns, that is obeyed.
"""

import os
import re
from collections.abc import Iterator

from search.ingest.context import Unreadable
from search.ingest.formats.delimited import names_several_keys
from search.ingest.paths import Paths
from search.ingest.source import Source, first_lines, is_nul_separated
from search.values import InvalidValue
from search.values.algorithms import (
    algorithms_in,
    algorithms_in_heading,
    is_other,
    kind_under_heading,
)
from search.values.checksum_lines import SIZE_LINE, Checksum, parse_checksum
from search.values.record import Record
from search.values.text import quoted

_COLUMN_WORDS = {
    **dict.fromkeys(["name", "filename", "file", "path", "filepath"], "name"),
    **dict.fromkeys(["size", "bytes", "length", "filesize"], "size"),
    **dict.fromkeys(["hash", "checksum", "digest", "sum"], "hash"),
    **dict.fromkeys(["date", "time", "modified", "mtime", "mode", "type", "owner"], "other"),
}
# In Debian's Release and .changes files, indented rows under this have a hash, a size and a name.
_DEBIAN_HEADING = re.compile(r"(?:Checksums-\w+|MD5Sum|SHA[0-9]+|Files):\s*")
_DEBIAN_ROW = re.compile(r" ([0-9a-f]{32,128}) +([0-9]+) (\S+)")


def recognises(head: str) -> bool:
    lines = [line for line in first_lines(head, 500) if not line.startswith(("#", ";"))]
    return any(map(parse_checksum, lines[:10])) and not names_several_keys(head)


def read(source: Source) -> Iterator[Record]:
    first = filter(None, map(parse_checksum, first_lines(source.head, 1000)))
    paths = Paths(source, "a list of checksums", (row.name for row in first if not row.is_escaped))
    has_rows = passed_over = False
    for place, row, named in _Rows(source):
        try:
            values = _values(row, named)
        except InvalidValue as error:
            source.context.reject(place, error)
            continue
        if not values:
            passed_over = True
            source.skip(f"hashes by {' or '.join(filter(is_other, named))}, which are not indexed")
            continue
        has_rows, is_literal = True, row.is_escaped or is_nul_separated(source.head[:5000])
        if record := paths.record(
            place, row.name, values | {"size": row.size}, is_literal=is_literal
        ):
            yield record
    if passed_over and not has_rows:
        raise Unreadable("by its name or its headings, its hashes are not SHA256, SHA1 or MD5")


def _values(row: Checksum, named: list[str]) -> dict[str, str | None]:
    """The row's hashes, by kind. Empty if a heading gives them all to other algorithms."""
    if row.name == "-":
        raise InvalidValue("it is the hash of standard input, not of a file")
    if row.tag:
        named = algorithms_in(row.tag)[:1] or [row.tag]
        if is_other(named[0]):
            raise InvalidValue(f"{quoted(row.tag)} is not SHA256, SHA1 or MD5")
    values: dict[str, str | None] = {}
    for digits in row.digests:
        kind = kind_under_heading(digits, named)
        if kind is None and not row.digests[1:]:
            expected = " or ".join(named).upper() if named else "SHA256, SHA1 or MD5"
            raise InvalidValue(f"a hash of {len(digits)} digits is not {expected}")
        if kind in values:
            raise InvalidValue(f"it has two hashes of {len(digits)} digits, and no header for them")
        if kind and not is_other(kind):
            values[kind] = digits
    if not values and not any(map(is_other, named)):
        raise InvalidValue("none of its hashes is SHA256, SHA1 or MD5")
    return values


class _Rows:
    """Each checksum, with its place and the algorithms that the headings above it name."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._named = list(filter(is_other, algorithms_in(_own_ending(source.name))))
        self._columns: list[str] = []
        self._is_debian = False
        self._sizes: dict[str, str] = {}

    def __iter__(self) -> Iterator[tuple[str, Checksum, list[str]]]:
        source, has_begun, in_armour = self._source, False, False
        for number, text in source.lines(keeps_bytes=True):
            line, place = text.rstrip("\r\n").removeprefix("- "), source.place(number)
            if line.startswith("-----") and "PGP" in line:
                in_armour = "BEGIN PGP SIGNATURE" in line
            elif in_armour or not line.strip(" \t-=") or line.startswith("Hash: "):
                continue
            elif line.startswith(("#", ";")):
                self._read_heading(line.lstrip("#; "), number)
            elif row := self._parse(line):
                has_begun = True
                yield place, row._replace(size=row.size or self._sizes.get(row.name)), self._named
            elif self._read_heading(line, number, is_comment=False):
                continue
            elif not has_begun and number < 10:
                self._named = algorithms_in_heading(line) or self._named
                source.context.note(f"{place}: above the first checksum, so skipped")
            else:
                source.context.reject(place, "it is not a hash and a name")

    def _parse(self, line: str) -> Checksum | None:
        if self._is_debian and (match := _DEBIAN_ROW.fullmatch(line)):
            return Checksum([match[1]], match[3], size=match[2])
        if not self._columns:
            return parse_checksum(line)
        cells = dict(zip(self._columns, line.split(None, len(self._columns) - 1), strict=False))
        digests = [cell for column, cell in cells.items() if column not in {"name", "size"}]
        if "name" not in cells or not all(re.fullmatch("[0-9a-fA-F]{8,}", d) for d in digests):
            return None
        ours = [c for column, c in cells.items() if not is_other(column) or column == "hash"]
        return Checksum(ours or digests, cells["name"].removeprefix("*"), size=cells.get("size"))

    def _read_heading(self, line: str, number: int, *, is_comment: bool = True) -> bool:
        """Return whether the line was understood."""
        if size := SIZE_LINE.fullmatch(line):
            self._sizes = {size["name"]: size["size"]}
            return True
        named = algorithms_in_heading(line)
        words = re.findall(r"[\w-]+", re.sub("file (?=name|size|path)|<|>", "", line.lower()))
        columns = [_COLUMN_WORDS.get(word) or next(iter(algorithms_in(word)), "") for word in words]
        if all(columns) and "name" in columns and (named or "hash" in columns):
            self._obey_columns(columns, number)
        elif not (is_comment or (named and len(words) < 4) or _DEBIAN_HEADING.fullmatch(line)):
            return False
        self._is_debian = bool(_DEBIAN_HEADING.fullmatch(line))
        self._named = named or ([] if self._is_debian else self._named)
        return True

    def _obey_columns(self, columns: list[str], number: int) -> None:
        # "SHA256 checksum  file" has two columns, and "file checksum" is only a title.
        pairs = zip(["", *columns], columns, strict=False)
        columns = [this for last, this in pairs if this != "hash" or not algorithms_in(last)]
        if len(columns) == 2:
            self._columns = []
        elif "other" in columns or columns[-1] != "name":
            raise Unreadable(
                f"the header in line {number} has columns that a list of checksums cannot have; "
                "save it as CSV with a header"
            )
        else:
            self._columns = columns


def _own_ending(name: str) -> str:
    """What in a list's file name may give its algorithm: B2SUMS, or the end of app.iso.blake3."""
    parts = re.sub(r"(?:\.(?:txt|asc|gz|bz2|zst))+$", "", os.path.basename(name)).split(".")
    return parts[-1] if parts[1:] or "sum" in parts[0].lower() else ""
