"""Find the hashes in a table, using what its header says about each column."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Self

from search.lookups.hash_tokens import Token, tokens_in
from search.values.algorithms import algorithms_in, is_algorithm, is_ordinary_word, is_other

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
    return _is_about_hashes(line) and all(w in _HEADING_WORDS or algorithms_in(w) for w in words)


class Table:
    """The header of a CSV file, which reads the rows below it."""

    def __init__(self, delimiter: str, headings: list[str]) -> None:
        self._delimiter, self._headings = delimiter, headings
        named = map(algorithms_in, headings)
        self._algorithms = [names[0] if len(names) == 1 else None for names in named]
        self._has_other_algorithms = any(map(is_other, filter(None, self._algorithms)))

    @classmethod
    def find(cls, headers: Iterable[str], first_row: str) -> Self | None:
        """Choose the first line that names hashes and has as many columns as the row."""
        ragged = None
        for header in filter(_is_about_hashes, headers):
            delimiter = max(_DELIMITERS, key=header.count)
            headings, cells = _cells(header, delimiter), _cells(first_row, delimiter)
            if headings[1:] and cells[1:]:
                table = cls(delimiter, headings)
                if len(cells) == len(headings):
                    return table
                # A header that tells an imphash from an MD5 matters even if the row does not fit.
                ragged = ragged or (table if table._has_other_algorithms else None)
        return ragged

    def is_header(self, line: str) -> bool:
        return _cells(line, self._delimiter) == self._headings

    def tokens_in(self, line: str) -> Iterator[Token]:
        cells = _cells(line, self._delimiter)
        width = len(self._headings)
        if len(cells) != width and not (self._has_other_algorithms and cells[1:]):
            yield from tokens_in(line)
            return
        if any(cells[width:]):
            # The columns have shifted, so an imphash could pass for an MD5. The line is invalid.
            return
        # A cell may give the algorithm of its row, as MISP's type does: filename|imphash.
        types = [cell.rpartition("|")[2] for cell in cells]
        named = (algorithms_in(text)[0] for text in types if is_algorithm(text))
        of_row = next((name for name in named if not is_ordinary_word(name)), None)
        for heading, algorithm, cell in zip(self._headings, self._algorithms, cells, strict=False):
            tokens = list(tokens_in(cell))
            if algorithm and not tokens and cell.lower() not in _BLANKS:
                tokens = [Token(cell)]
            is_hash_column = _is_about_hashes(heading)
            applies = is_hash_column or (of_row and is_other(of_row))
            for token in tokens:
                if _ID_COLUMN.fullmatch(heading) and not algorithm:
                    yield from [] if token.is_short else [token.as_name()]
                elif token.is_short and not is_hash_column:
                    yield token.as_name()
                else:
                    stated = token.algorithm or algorithm or (of_row if applies else None)
                    yield token._replace(algorithm=stated)


def _is_about_hashes(text: str) -> bool:
    return bool(
        _HASH_WORDS.intersection(re.findall(r"[^\W_]+", text.lower())) or algorithms_in(text)
    )


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]
