"""Read a list of hashes: bare, in prose, CSV or JSON, or from sha256sum.

Every line gives hashes, or is invalid, or is counted as skipped.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from django.conf import settings

from search.ingest.context import Context, Unreadable
from search.ingest.source import Source, is_nul_separated
from search.lookups.hash_table import Table, is_heading
from search.lookups.hash_tokens import Token, tokens_in
from search.values import InvalidValue
from search.values.algorithms import (
    algorithms_in,
    algorithms_in_heading,
    algorithms_in_prose,
    is_other,
    kind_under_heading,
)
from search.values.checksum_lines import SIZE_LINE, parse_checksum
from search.values.hashes import HEX_LENGTHS, kind_of_hash
from search.values.pgp import without_armour

_BYTES_PER_HASH = 2000
_COMMENT = ("#", ";", "%%%%", "sep=")
_HEX_CELL = re.compile(r'[\s"]*[0-9a-fA-F]{20,}[\s"]*')
# What tools write around their hashes: certutil's last line, JSON's brackets, and rules.
_FRAME = re.compile(r"""CertUtil: .* successfully\.|"[^"]*"\s*:\s*[\[{]|[\W_]*""")
_SKIPPED = {
    "comments": "comments",
    "headings": "headings",
    "other_algorithms": "hashes by other algorithms",
    "in_names": "hashes inside names",
}


class Input(NamedTuple):
    """One thing to look up."""

    text: str
    """A hash as it was written, or the text that stood in place of one."""
    line: int | None = None


class HashText(NamedTuple):
    """The result of reading a list."""

    inputs: list[Input]
    skipped: Counter[str]
    """How much was valid but is not looked up, by reason."""

    @property
    def skipped_counts(self) -> dict[str, int]:
        return {reason: self.skipped[reason] for reason in _SKIPPED}

    @property
    def skipped_message(self) -> str:
        """A sentence about what was skipped. Empty if nothing was."""
        counts = "; ".join(f"{_SKIPPED[why]}: {count:,}" for why, count in self.skipped.items())
        return counts and f"Skipped {counts}."


def read_hash_file(name: str, stream: io.BufferedIOBase) -> HashText:
    """Read a list from a file, in any encoding or compression that an import accepts."""
    limit = settings.MAX_LOOKUP_HASHES * _BYTES_PER_HASH
    try:
        source = Source(name, stream, Context(lambda message: None))
        if source.is_zip:
            raise InvalidValue("it is a workbook or an archive; save the hashes as CSV or text")
        data = source.as_utf8().read(limit + 1)
    except Unreadable as error:
        raise InvalidValue(str(error)) from None
    if len(data) > limit:
        raise InvalidValue(f"it is over the limit of {limit // 10**6:,} MB")
    return read_hash_text(data.decode(errors="replace"))


def read_hash_text(text: str) -> HashText:
    reader = _Reader()
    return HashText(within_limit(reader.inputs(text)), reader.skipped)


def within_limit(inputs: Iterable[Input]) -> list[Input]:
    found = list(islice(inputs, settings.MAX_LOOKUP_HASHES + 1))
    if len(found) > settings.MAX_LOOKUP_HASHES:
        raise InvalidValue(
            f"it passes the limit of {settings.MAX_LOOKUP_HASHES:,} hashes; "
            "split it, or raise FILESEARCH_MAX_LOOKUP_HASHES"
        )
    return found


class _Reader:
    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self._named: list[str] = []
        """The algorithms that the last heading named."""
        self._table: Table | None = None
        self._preamble: list[tuple[Input, bool]] | None = []
        """The lines above the first hash, each with whether it is a comment."""

    def inputs(self, text: str) -> Iterator[Input]:
        if is_nul_separated(text[:65536]):
            text = re.sub("[\r\n]", " ", text).replace("\0", "\n")
        for number, raw in without_armour(enumerate(io.StringIO(text, newline=None), 1)):
            if line := raw.strip().lstrip("\ufeff"):
                yield from self._read_line(Input(line, number))
        yield from self._end_preamble("")

    def _read_line(self, line: Input) -> Iterator[Input]:
        if self._preamble is None and not self._named and kind_of_hash(line.text):
            yield line
            return
        is_comment = self._is_comment(line.text)
        if not is_comment and any(tokens_in(line.text)):
            yield from self._end_preamble(line.text)
            yield from self._choose(self._tokens(line.text), line)
        elif self._preamble is not None and len(self._preamble) < 100:
            self._preamble.append((line, is_comment))
        else:
            yield from self._end_preamble("")
            yield from self._read_other(line, is_comment)

    def _is_comment(self, line: str) -> bool:
        if not line.startswith(";"):
            return line.startswith(_COMMENT)
        # A row of semicolon-separated values starts the same way when its first cell is empty.
        cells = line[1:].split(";")
        has_hash_cell = any(_HEX_CELL.fullmatch(cell) for cell in cells)
        return not (self._table or (has_hash_cell and (cells[1:] or not line[1].isspace())))

    def _end_preamble(self, first_row: str) -> Iterator[Input]:
        """Look for a table's header above the first row, and read the other lines there."""
        if self._preamble is None:
            return
        preamble, self._preamble = self._preamble, None
        headers = (text for line, _ in reversed(preamble) for text in _as_header(line.text))
        self._table = Table.find(headers, first_row)
        for line, is_comment in preamble:
            yield from self._read_other(line, is_comment)

    def _read_other(self, line: Input, is_comment: bool) -> Iterator[Input]:
        """Read a comment, or a line with no hash."""
        text = line.text
        named = algorithms_in_heading(text)
        if self._table and any(map(self._table.is_header, _as_header(text))):
            self.skipped["headings"] += 1
        elif is_comment or is_heading(text) or (text.endswith(":") and algorithms_in_prose(text)):
            # A heading for one of our algorithms holds until the next heading or comment.
            is_kept = not named and any(map(is_other, self._named))
            self._named = [] if self._table else self._named if is_kept else named
            self.skipped["comments" if is_comment else "headings"] += 1
        elif not (_FRAME.fullmatch(text) or SIZE_LINE.fullmatch(text)):
            yield line

    def _tokens(self, line: str) -> list[Token]:
        if self._table:
            return list(self._table.tokens_in(line))
        checksum = parse_checksum(line)
        if checksum and checksum.tag:
            algorithm = next(iter(algorithms_in(checksum.tag)), checksum.tag)
            in_name = (token.as_name() for token in tokens_in(checksum.name) if not token.is_short)
            return [Token(checksum.digests[0], algorithm), *in_name]
        has_name = checksum and checksum.separator != " "
        return [
            token.as_name()
            if has_name and token.is_short
            else token._replace(algorithm=token.algorithm or self._algorithm_of(token.digits))
            for token in tokens_in(line)
        ]

    def _algorithm_of(self, digits: str) -> str | None:
        """The algorithm that the heading gives to a hash with no label."""
        if not self._named:
            return None
        return kind_under_heading(digits, self._named) or min(
            self._named, key=HEX_LENGTHS.__getitem__
        )

    def _choose(self, tokens: list[Token], line: Input) -> Iterator[Input]:
        """Yield the tokens to look up, and count the others.

        A hash inside a file name is looked up, unless the line is a row with that file's own hash.
        """
        own = [token for token in tokens if not token.is_in_name]
        is_row = self._table or parse_checksum(line.text)
        wanted = own if own and is_row else tokens
        chosen = dict.fromkeys(token.text for token in wanted if not token.is_of_other_algorithm)
        if not chosen:
            yield line
            return
        for token in tokens:
            if token.is_of_other_algorithm:
                self.skipped["other_algorithms"] += 1
            elif token.text not in chosen:
                self.skipped["in_names"] += 1
        yield from (Input(text, line.line) for text in chosen)


def _as_header(line: str) -> list[str]:
    """The ways to read a line as a header, which may be written as a comment."""
    return [line.lstrip("#%; "), line]
