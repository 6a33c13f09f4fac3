"""Reading a list of hashes as people have it: bare, in prose, CSV or JSON, or from sha256sum.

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
    is_other,
    kind_under_heading,
)
from search.values.checksum_lines import SIZE_LINE, parse_checksum
from search.values.hashes import kind_of_hash

_BYTES_PER_HASH = 2000
_COMMENT = ("#", ";", "%%%%", "sep=")
# What tools write around their hashes: certutil's last line, PGP's header, and JSON's brackets.
_FRAME = re.compile(
    r"""CertUtil: .* successfully\.|Hash: SHA[0-9]+|-----.*PGP.*|"[^"]*"\s*:\s*[\[{]|[\W_]*"""
)


class Input(NamedTuple):
    text: str
    """A hash as it was written, or else whatever stood in the place of one."""
    line: int | None = None


class HashText(NamedTuple):
    inputs: list[Input]
    skipped: str
    """Says what was sound but not looked up. Empty if nothing was."""


def read_hash_file(name: str, stream: io.BufferedIOBase) -> HashText:
    """In any encoding or compression that an import takes."""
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
    inputs = within_limit(reader.inputs(text))
    counts = "; ".join(f"{what}: {count:,}" for what, count in reader.skipped.items())
    return HashText(inputs, counts and f"Skipped {counts}.")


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
        self._above: list[tuple[Input, bool]] | None = []
        """The lines above the first hash, any of which may be a header, and which are comments."""

    def inputs(self, text: str) -> Iterator[Input]:
        if is_nul_separated(text[:65536]):
            text = re.sub("[\r\n]", " ", text).replace("\0", "\n")
        in_signature = False
        for number, raw in enumerate(io.StringIO(text, newline=None), 1):
            line = raw.strip().lstrip("\ufeff")
            if line.startswith("-----"):
                in_signature = "BEGIN PGP SIGNATURE" in line
            if line and not in_signature:
                yield from self._read_line(Input(line, number))
        yield from self._settle_header("")

    def _read_line(self, line: Input) -> Iterator[Input]:
        if self._above is None and not self._named and kind_of_hash(line.text):
            yield line
            return
        is_comment = line.text.startswith(_COMMENT) and not (self._table and line.text[0] == ";")
        if not is_comment and any(tokens_in(line.text)):
            yield from self._settle_header(line.text)
            yield from self._choose(self._tokens(line.text), line)
        elif self._above is not None and len(self._above) < 100:
            self._above.append((line, is_comment))
        else:
            yield from self._settle_header("")
            yield from self._read_other(line, is_comment)

    def _settle_header(self, first_row: str) -> Iterator[Input]:
        above, self._above = self._above or [], None
        tables = (Table.under(line.text.lstrip("#%; "), first_row) for line, _ in reversed(above))
        self._table = self._table or next(filter(None, tables), None)
        for line, is_comment in above:
            yield from self._read_other(line, is_comment)

    def _read_other(self, line: Input, is_comment: bool) -> Iterator[Input]:
        """A line with no hash, or a comment."""
        text = line.text
        named = algorithms_in_heading(text)
        if self._table and self._table.is_header(text.lstrip("#%; ")):
            self.skipped["headings"] += 1
        elif is_comment or is_heading(text) or (named and text.endswith(":")):
            self._named = [] if self._table else named or self._named
            self.skipped["comments" if is_comment else "headings"] += 1
        elif not (_FRAME.fullmatch(text) or SIZE_LINE.fullmatch(text)):
            yield line

    def _tokens(self, line: str) -> list[Token]:
        if self._table:
            return list(self._table.tokens_in(line))
        checksum = parse_checksum(line)
        if checksum and checksum.tag:
            algorithm = next(iter(algorithms_in(checksum.tag)), checksum.tag)
            tokens = [Token(checksum.digests[0], algorithm)]
            return tokens + [
                t._replace(is_in_name=True) for t in tokens_in(checksum.name) if t.is_whole
            ]
        # A list headed MD5 may well hold SHA1s too, so only other algorithms' headings count.
        named = self._named if any(map(is_other, self._named)) else []
        return [
            token._replace(algorithm=token.algorithm or kind_under_heading(token.digits, named))
            for token in tokens_in(line)
        ]

    def _choose(self, tokens: list[Token], line: Input) -> Iterator[Input]:
        """A hash in a name is looked up, unless the line is a row that gives that name's own."""
        own = [token for token in tokens if not token.is_in_name]
        is_row = self._table or parse_checksum(line.text)
        ours = [
            token
            for token in (own if own and is_row else tokens)
            if not token.is_of_other_algorithm
        ]
        if not ours:
            yield line
            return
        chosen = dict.fromkeys(token.digits for token in ours)
        for token in tokens:
            if token.is_of_other_algorithm:
                self.skipped["hashes by other algorithms"] += 1
            elif token.digits not in chosen:
                self.skipped["hashes inside names"] += 1
        yield from (Input(digits, line.line) for digits in chosen)
