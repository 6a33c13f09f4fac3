"""Finding the hashes in a table, by what its header says of each column."""

import csv
import re
from collections.abc import Iterator
from typing import Self

from search.lookups.hash_tokens import Token, tokens_in
from search.values.algorithms import algorithms_in, is_other

_DELIMITERS = ",;\t|"
_HASH_WORDS = {"hash", "hashes", "checksum", "checksums", "digest", "digests", "ioc", "iocs"}
_HASH_WORDS |= {"indicator", "indicators", "filehash", "value"}
_HEADING_WORDS = _HASH_WORDS | {"file", "files", "name", "filename", "path", "algorithm", "type"}
_HEADING_WORDS |= {"size", "sum", "sums", "of", "the", "list", "sample", "samples"}
_ID_COLUMN = re.compile(r"(?:.*[\W_])?(?:uu|gu)?id", re.IGNORECASE)
_BLANKS = {"", "-", "n/a", "na", "null", "none", "nan", "\\n"}


def is_heading(line: str) -> bool:
    """Whether a line has only the words that stand above a column of hashes: `SHA-256 hash`."""
    words = re.findall(r"[^\W_]+(?:-[0-9]+)?", line.lower())
    is_about_hashes = _HASH_WORDS.intersection(words) or algorithms_in(line)
    return bool(is_about_hashes) and all(w in _HEADING_WORDS or algorithms_in(w) for w in words)


class Table:
    def __init__(self, delimiter: str, headings: list[str]) -> None:
        self._delimiter, self._headings = delimiter, headings
        named = map(algorithms_in, headings)
        self._algorithms = [names[0] if len(names) == 1 else None for names in named]

    @classmethod
    def under(cls, header: str, first_row: str) -> Self | None:
        """None unless the line names as many columns as the row fills, one of them for hashes."""
        delimiter = max(_DELIMITERS, key=header.count)
        headings = _cells(header, delimiter)
        words = set(re.findall(r"[^\W_]+", header.lower()))
        is_about_hashes = words & _HASH_WORDS or algorithms_in(header)
        has_shape = 1 < len(headings) == len(_cells(first_row, delimiter))
        return cls(delimiter, headings) if is_about_hashes and has_shape else None

    def is_header(self, line: str) -> bool:
        return _cells(line, self._delimiter) == self._headings

    def tokens_in(self, line: str) -> Iterator[Token]:
        cells = _cells(line, self._delimiter)
        if len(cells) != len(self._headings):
            yield from tokens_in(line)
            return
        # A cell may give the algorithm of its row, as MISP's type does: filename|imphash.
        types = (cell.rpartition("|")[2] for cell in cells)
        of_row = next(
            (text for text in types if algorithms_in(text) == [text] and is_other(text)), None
        )
        for heading, algorithm, cell in zip(self._headings, self._algorithms, cells, strict=True):
            if _ID_COLUMN.fullmatch(heading) and not algorithm:
                yield from (t._replace(is_in_name=True) for t in tokens_in(cell) if t.is_whole)
                continue
            tokens = list(tokens_in(cell))
            if algorithm and not tokens and cell.lower() not in _BLANKS:
                tokens = [Token(cell)]
            for token in tokens:
                yield token._replace(algorithm=token.algorithm or algorithm or of_row)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]
