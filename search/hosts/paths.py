"""The paths of a host's tree, which keep apart the folders whose names are not UTF-8.

Each such byte is written as U+FFFD and two hex digits, which fits in a URL and in JSON.
"""

import re

from search.values.text import printable

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_WRITTEN_BYTE = re.compile("\ufffd(00|[89a-f][0-9a-f])".encode())


def tree_path(text: str, original: bytes | None) -> str:
    """Return the path for a directory's stored columns."""
    exact = original.decode("utf-8", "surrogateescape") if original else ""
    path, count = _NOT_TEXT.subn(lambda byte: f"\ufffd{ord(byte[0]) % 256:02x}", exact)
    return path if count else text


def as_bytes(path: str) -> bytes:
    return _WRITTEN_BYTE.sub(lambda digits: bytes([int(digits[1], 16)]), path.encode())


def shown(path: str) -> str:
    return printable(as_bytes(path))
