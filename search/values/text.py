"""Normalise untrusted text for searching, and escape it for display."""

import re
import unicodedata

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Python calls these printable, but they draw nothing: joiners, fillers and the blank Braille cell.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0]")


def normal(text: str) -> str:
    """Normalise text for a case-sensitive comparison."""
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """Normalise text for a case-insensitive comparison."""
    if text.isascii():
        return text.lower()
    return normal(unicodedata.normalize("NFD", text).casefold())


def storable(text: str) -> str:
    """Replace what PostgreSQL or UTF-8 cannot hold: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def clean_label(text: str) -> str:
    """Clean a one-line label, such as a network owner's name, for storing."""
    return normal(" ".join(storable(text.strip("\0")).split()))


def decode(raw: bytes) -> str:
    """Decode a name's bytes for display. Distinct names can decode alike."""
    return raw.decode("utf-8", "replace").replace("\0", "\ufffd")


def printable(value: str | bytes) -> str:
    """Spell out control characters, direction marks and undecodable bytes, such as `\\x1b`."""
    text = value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else value
    if text.isprintable() and not _BLANK.search(text):
        return text
    return "".join(c if c.isprintable() and not _BLANK.match(c) else _escape(c) for c in text)


def _escape(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    if code < 0x80:
        return character.encode("unicode_escape").decode()
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def quoted(value: object, limit: int = 80) -> str:
    """Quote a value for a message, escaped and shortened."""
    text = str(value)
    return f'"{printable(text[:limit])}{"…" if len(text) > limit else ""}"'


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def whole_number(text: str, lowest: int = 0, highest: int = 2**63 - 1) -> int | None:
    """Parse ASCII digits as a number in a range. None for anything else."""
    is_number = text.isascii() and text.isdigit() and len(text) < 100
    return int(text) if is_number and lowest <= int(text) <= highest else None
