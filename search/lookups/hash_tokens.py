"""Finding hashes, and what was meant as one, in a piece of text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from search.values.algorithms import algorithms_in, is_other
from search.values.hashes import kind_of_hash

_WORD = re.compile(r"(?:0x)?([0-9a-z]{8,})", re.IGNORECASE)
_HEX = re.compile("[0-9a-f]+", re.IGNORECASE)
_ONE_TYPO = re.compile(r"(?=.{32,64}$)[0-9a-f]*[g-z][0-9a-f]*", re.IGNORECASE)
# As certutil and OpenSSL write a digest: 9f 9f 90…, or 9F:9F:90….
_IN_PAIRS = re.compile(r"(?<!\w)[0-9a-f]{2}([ :-])(?:[0-9a-f]{2}\1){14,}[0-9a-f]{2}(?!\w)", re.I)
# The word before a hash may name its algorithm: imphash: …, "MD5 Hash" = …, sha256,….
_LABEL = re.compile(
    r"""([\w-]+?)(?:[ _-]?(?:hash|sum|checksum|digest))?["']?[ \t]*[:=,; \t][\s"'(\[]*$""", re.I
)
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"[\w)][-./\\_]$|[/_]$"), re.compile(r"[-./\\_]\w")


class Token(NamedTuple):
    digits: str
    algorithm: str | None = None
    """The one that a label, a column or a heading gives it."""
    is_in_name: bool = False
    """It is part of a file name, a path or a URL."""

    @property
    def is_of_other_algorithm(self) -> bool:
        return self.algorithm is not None and is_other(self.algorithm)

    @property
    def is_whole(self) -> bool:
        return kind_of_hash(self.digits) is not None


def tokens_in(text: str) -> Iterator[Token]:
    text = _IN_PAIRS.sub(lambda match: match[0].replace(match[1], ""), text)
    for match in _WORD.finditer(text):
        digits, before = match[1], text[max(0, match.start() - 40) : match.start()]
        is_whole = bool(kind_of_hash(digits))
        if not (is_whole or _is_damaged(digits)):
            continue
        is_in_name = bool(_JOINED_BEFORE.search(before) or _JOINED_AFTER.match(text, match.end()))
        if is_whole or not is_in_name:
            label = None if is_in_name else _LABEL.search(before)
            named = algorithms_in(label[0]) if label else []
            yield Token(digits, next(iter(named), None), is_in_name)


def _is_damaged(word: str) -> bool:
    """Whether it looks like a hash that has lost, gained or changed some digits."""
    if _HEX.fullmatch(word):
        return len(word) >= 20 or not (word.isdigit() or word.isalpha())
    return bool(_ONE_TYPO.fullmatch(word))
