"""Read lists of checksums, as sha256sum, md5deep, BSD's tools and OpenSSL write them.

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
    algorithms_in_prose,
    is_other,
    kind_under_heading,
)
from search.values.checksum_lines import SIZE_LINE, Checksum, parse_checksum
from search.values.pgp import without_armour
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
_SIZE = "(?P<size>0|[1-9][0-9]{0,18})"
_SIZE_FIRST = re.compile(rf"[ \t]*{_SIZE}[ \t]+(?P<name>\S.*)")
_PADDED_SIZE_FIRST = re.compile(rf"{_SIZE}(?:\t|  )[ \t]*(?P<name>\S.*)")
_SIZE_LAST = re.compile(rf"(?P<name>.*\.\w+|.*\S(?=\t|  ))[ \t]+{_SIZE}")


def recognises(head: str) -> bool:
    lines = [line for line in first_lines(head, 500) if not line.startswith(("#", ";"))]
    return any(map(parse_checksum, lines[:10])) and not names_several_keys(head)


def read(source: Source) -> Iterator[Record]:
    first = list(filter(None, map(parse_checksum, first_lines(source.head, 1000))))
    size_pattern = _size_column(first, source)
    names = (row.name for row in first if not row.is_escaped)
    if size_pattern:
        names = (size_pattern.sub(r"\g<name>", name) for name in names)
    paths = Paths(source, "a list of checksums", names)
    has_rows = passed_over = False
    for place, row, named in _Rows(source, size_pattern):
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


def _size_column(rows: list[Checksum], source: Source) -> re.Pattern[str] | None:
    """The pattern that splits a size from each name, if nearly all rows have one in one place."""
    names = [row.name for row in rows if not (row.tag or row.size)]

    def share_of(pattern: re.Pattern[str]) -> float:
        return sum(bool(pattern.fullmatch(name)) for name in names) / max(len(rows), 1)

    # sha256sum writes exactly these two characters before a name, and names may start with numbers.
    is_like_gnu = all(row.separator in {"  ", " *"} and row.name[0] != " " for row in rows)
    for pattern in (_PADDED_SIZE_FIRST if is_like_gnu else _SIZE_FIRST, _SIZE_LAST):
        if share_of(pattern) > 0.9:
            return pattern
    if share_of(_SIZE_FIRST) > 0.5:
        source.context.note(
            f"{source.name}: with no header, a number before a name is read as part of it; "
            'if it is a size, add the first line "# hash size name"'
        )
    return None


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
    """Iterate over each checksum, with its place and the algorithms that its heading names."""

    def __init__(self, source: Source, size_pattern: re.Pattern[str] | None) -> None:
        self._source, self._size_pattern = source, size_pattern
        self._named = list(filter(is_other, algorithms_in(_algorithm_part(source.name))))
        self._columns: list[str] = []
        self._is_debian = False
        self._sizes: dict[str, str] = {}

    def __iter__(self) -> Iterator[tuple[str, Checksum, list[str]]]:
        source, has_begun = self._source, False
        for number, text in without_armour(source.lines(keeps_bytes=True)):
            line, place = text.rstrip("\r\n"), source.place(number)
            if not line.strip(" \t-="):
                continue
            if line.startswith(("#", ";")):
                self._read_heading(line.lstrip("#; "), number)
            elif row := self._parse(line):
                has_begun = True
                yield place, row._replace(size=row.size or self._sizes.get(row.name)), self._named
            elif self._read_heading(line, number, is_comment=False):
                continue
            elif not has_begun and number < 10:
                self._read_heading(line, number)
                source.context.note(f"{place}: above the first checksum, so skipped")
            else:
                source.context.reject(place, "it is not a hash and a name")

    def _parse(self, line: str) -> Checksum | None:
        if self._is_debian and (match := _DEBIAN_ROW.fullmatch(line)):
            return Checksum([match[1]], match[3], size=match[2])
        if not self._columns:
            row = parse_checksum(line)
            return self._split_size(row) if row and self._size_pattern else row
        cells = dict(zip(self._columns, line.split(None, len(self._columns) - 1), strict=False))
        digests = [cell for column, cell in cells.items() if column not in {"name", "size"}]
        if "name" not in cells or not all(re.fullmatch("[0-9a-fA-F]{8,}", d) for d in digests):
            return None
        ours = [c for column, c in cells.items() if not is_other(column) or column == "hash"]
        return Checksum(ours or digests, cells["name"].removeprefix("*"), size=cells.get("size"))

    def _split_size(self, row: Checksum) -> Checksum | None:
        match = self._size_pattern and self._size_pattern.fullmatch(row.name)
        if not match:
            return None
        self._source.context.note(
            f"{self._source.name}: the number in each line is read as a size; "
            'if it is part of the name, add the first line "# hash name"'
        )
        return row._replace(name=match["name"], size=match["size"])

    def _read_heading(self, line: str, number: int, *, is_comment: bool = True) -> bool:
        """Obey a line that names an algorithm, columns or a size. Return whether it is one."""
        if size := SIZE_LINE.fullmatch(line):
            self._sizes = {size["name"]: size["size"]}
            return True
        named = algorithms_in_heading(line)
        words = re.findall(r"[\w-]+", re.sub("file (?=name|size|path)|<|>", "", line.lower()))
        columns = [_COLUMN_WORDS.get(word) or next(iter(algorithms_in(word)), "") for word in words]
        mentioned = algorithms_in_prose(line)
        if all(columns) and "name" in columns and (mentioned or "hash" in columns):
            named = mentioned
            self._obey_columns(columns, number)
        elif not (is_comment or (named and len(words) < 4) or _DEBIAN_HEADING.fullmatch(line)):
            return False
        elif others := [name for name in mentioned if is_other(name) and name not in named]:
            self._source.context.note(
                f"{self._source.place(number)}: it mentions {others[0]}, but is not a heading"
            )
        self._is_debian = bool(_DEBIAN_HEADING.fullmatch(line))
        self._named = named or ([] if self._is_debian else self._named)
        return True

    def _obey_columns(self, columns: list[str], number: int) -> None:
        # "SHA256 checksum  file" has two columns, and "file checksum" is only a title.
        pairs = zip(["", *columns], columns, strict=False)
        columns = [this for last, this in pairs if this != "hash" or not algorithms_in(last)]
        if len(columns) == 2:
            self._columns, self._size_pattern = [], None
        elif "other" in columns or columns[-1] != "name":
            raise Unreadable(
                f"the header in line {number} has columns that a list of checksums cannot have; "
                "save it as CSV with a header"
            )
        else:
            self._columns = columns


def _algorithm_part(name: str) -> str:
    """The part of a list's file name that may name its algorithm: B2SUMS, or .blake3."""
    parts = re.sub(r"(?:\.(?:txt|asc|gz|bz2|zst))+$", "", os.path.basename(name)).split(".")
    return parts[-1] if parts[1:] or "sum" in parts[0].lower() else ""
