"""Remove the armour from text that was clear-signed with OpenPGP."""

import re
from collections.abc import Iterable, Iterator

_BEGIN_MESSAGE = "-----BEGIN PGP SIGNED MESSAGE-----"
_BEGIN_BLOCK = re.compile("-----BEGIN PGP (?:SIGNATURE|PUBLIC KEY BLOCK)-----")
_END_BLOCK = re.compile("-----END PGP [A-Z ]+-----")
_HEADER = re.compile("(?:Hash|Version|Comment|Charset|NotDashEscaped):.*")
# Base64, unless it is a hash.
_BLOCK_LINE = re.compile("(?![0-9a-fA-F]{20,}$)[A-Za-z0-9+/=]{0,76}")
_MAX_BLOCK_LINES = 10_000


def without_armour(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines that are not armour.

    A signature that has no end is yielded like any other text, so that it hides nothing.
    """
    block: list[tuple[int, str]] = []
    is_signed = in_header = False
    for number, text in lines:
        if not (block or is_signed or "-----" in text):
            yield number, text
            continue
        line = text.strip()
        if block:
            if _END_BLOCK.fullmatch(line):
                block = []
                continue
            is_armour = _BLOCK_LINE.fullmatch(line) or _HEADER.fullmatch(line)
            if is_armour and len(block) < _MAX_BLOCK_LINES:
                block.append((number, text))
                continue
            yield from block
            block = []
        if line == _BEGIN_MESSAGE:
            is_signed = in_header = True
        elif _BEGIN_BLOCK.fullmatch(line):
            block, is_signed = [(number, text)], False
        elif not (in_header := in_header and bool(_HEADER.fullmatch(line))):
            yield number, text.removeprefix("- ") if is_signed else text
    yield from block
