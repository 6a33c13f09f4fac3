"""Find the hashes in a piece of text, including those that are cut off or mistyped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from search.values.algorithms import algorithms_in, is_ordinary_word, is_other
from search.values.hashes import HEX_LENGTHS, kind_of_hash

_WORD = re.compile(r"(?:0x)?([0-9a-z]{8,})", re.IGNORECASE)
_HEX = re.compile("[0-9a-f]+", re.IGNORECASE)
_ONE_TYPO = re.compile(r"(?=.{32,64}$)[0-9a-f]*[g-z][0-9a-f]*", re.IGNORECASE)
# As certutil and OpenSSL write a digest: 9f 9f 90…, or 9F:9F:90….
_IN_PAIRS = re.compile(r"(?<!\w)[0-9a-f]{2}([ :-])(?:[0-9a-f]{2}\1){14,}[0-9a-f]{2}(?!\w)", re.I)
# The word before a hash may name its algorithm: imphash: …, "MD5 Hash" = …, SHA1 (a.txt) = ….
_LABEL = re.compile(
    r"(?<![\w.\\-])(?P<name>(?:sha )?[\w-]+?)(?P<suffix>[ _-]?(?:hash|sum|checksum|digest))?"
    r"""(?: ?\(.*\) ?(?==))?["']?[ \t]*[:=,; \t][\s"'(\[]*$""",
    re.IGNORECASE,
)
_MAX_LABEL = 300
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"[\w)][-./\\_]$|[/_]$"), re.compile(r"[-./\\_]\w")
_ELLIPSIS = r"(?:…|\.\.\.?|\[(?:…|\.\.\.)\])"
_ELLIPSIS_BEFORE = re.compile(rf"(?:(?<![\w.])|(?<=[0-9a-f]{{4}})){_ELLIPSIS}$", re.IGNORECASE)
_ELLIPSIS_AFTER = re.compile(rf"{_ELLIPSIS}(?!\.)")
_MIN_LONG_DIGITS = 20


class Token(NamedTuple):
    """A hash, or text that was probably meant as one."""

    digits: str
    algorithm: str | None = None
    """The algorithm that a label, a column or a heading gives it."""
    is_in_name: bool = False
    """It is part of a file name, a path or a URL."""
    has_ellipsis: bool = False

    @property
    def is_of_other_algorithm(self) -> bool:
        return self.algorithm is not None and is_other(self.algorithm)

    @property
    def is_short(self) -> bool:
        """Whether it is short enough to be an ordinary name, such as deadbeef1."""
        return len(self.digits) < _MIN_LONG_DIGITS and not self.has_ellipsis

    @property
    def text(self) -> str:
        """The text to look up. A SHA256 that is cut to 32 digits must not pass for an MD5."""
        if self.has_ellipsis and len(self.digits) < HEX_LENGTHS.get(self.algorithm or "", 64):
            return f"{self.digits}…"
        if kind_of_hash(self.digits) and len(self.digits) < HEX_LENGTHS.get(
            self.algorithm or "", 0
        ):
            return f"{self.algorithm}:{self.digits}"
        return self.digits

    def as_name(self) -> "Token":
        return self._replace(is_in_name=True)


def tokens_in(text: str) -> Iterator[Token]:
    text = _IN_PAIRS.sub(lambda match: match[0].replace(match[1], ""), text)
    last_end = 0
    for match in _WORD.finditer(text):
        digits, (start, end) = match[1], match.span()
        if not (kind_of_hash(digits) or _is_damaged(digits)):
            continue
        near = text[max(0, start - 10) : start]
        has_ellipsis = bool(_ELLIPSIS_BEFORE.search(near) or _ELLIPSIS_AFTER.match(text, end))
        token = Token(digits, has_ellipsis=has_ellipsis)
        if not (_JOINED_BEFORE.search(near) or _JOINED_AFTER.match(text, end)):
            before, last_end = text[max(last_end, start - _MAX_LABEL) : start], end
            yield token._replace(algorithm=_labelled_algorithm(before, digits)) if before else token
        elif not token.is_short:
            yield token.as_name()


def _labelled_algorithm(before: str, digits: str) -> str | None:
    """The algorithm that the text before a hash names, if any."""
    named = algorithms_in(before)
    label = _LABEL.search(before) if named else None
    if not label or not (own := algorithms_in(label["name"] + (label["suffix"] or ""))):
        return None
    algorithm, kind = own[0], kind_of_hash(digits)
    if is_ordinary_word(algorithm):
        return algorithm if label["suffix"] or re.search("[:=]", label[0]) else None
    # "MD5 or SHA256:" stands before either.
    return kind if kind in named and not is_other(algorithm) else algorithm


def _is_damaged(word: str) -> bool:
    """Whether a word looks like a hash that has lost, gained or changed some digits."""
    if _HEX.fullmatch(word):
        return len(word) >= _MIN_LONG_DIGITS or not (word.isdigit() or word.isalpha())
    return bool(_ONE_TYPO.fullmatch(word))
