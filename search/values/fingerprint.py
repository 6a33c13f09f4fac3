"""Compute a file's hashes, size and media type in one pass, without storing its content."""

import codecs
import hashlib
import os
from functools import cache
from typing import NamedTuple

from pure_magic_rs import MagicDb

from search.values.hashes import Hashes
from search.values.media_types import parse_media_type
from search.values.text import decode

BINARY = "application/octet-stream"

_HEAD_BYTES = 8192
# The library guesses these from a keyword or two, so the file's extension overrides them.
_GUESSES = {"text/plain", "text/csv", "text/html", "text/javascript"} | {
    f"text/x-{language}"
    for language in ("asm", "c", "c++", "java", "objective-c", "python", "ruby")
}
_TEXT_TYPES = {
    ".c": "text/x-c",
    ".cpp": "text/x-c++",
    ".css": "text/css",
    ".csv": "text/csv",
    ".h": "text/x-c",
    ".htm": "text/html",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".md": "text/markdown",
    ".php": "text/x-php",
    ".py": "text/x-python",
    ".pyi": "text/x-python",
    ".sh": "text/x-shellscript",
    ".sql": "application/sql",
    ".svg": "image/svg+xml",
    ".toml": "application/toml",
    ".xml": "application/xml",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
}


class Fingerprint(NamedTuple):
    hashes: Hashes
    size: int
    mime: str


class Fingerprinter:
    def __init__(self) -> None:
        self.size = 0
        self.head = b""
        self._hashers = [hashlib.new(kind, usedforsecurity=False) for kind in Hashes._fields]

    def update(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self.head += chunk[: _HEAD_BYTES - len(self.head)]
        for hasher in self._hashers:
            hasher.update(chunk)

    def result(self, name: bytes) -> Fingerprint:
        hashes = Hashes(*(hasher.digest() for hasher in self._hashers))
        return Fingerprint(hashes, self.size, detect_media_type(self.head, name))


@cache
def _signatures() -> MagicDb:
    return MagicDb()


def detect_media_type(head: bytes, name: bytes) -> str:
    """Detect the media type from a file's first bytes. For text, the extension picks the kind."""
    if not head:
        return "inode/x-empty"
    try:
        detected = parse_media_type(_signatures().best_magic_buffer(head).mime_type)
    except ValueError:
        detected = BINARY
    if detected == BINARY and _is_text(head):
        detected = "text/plain"
    if detected in _GUESSES:
        return _TEXT_TYPES.get(os.path.splitext(decode(name))[1].lower(), detected)
    return detected


def _is_text(head: bytes) -> bool:
    """Whether the bytes are UTF-8 text. The library misses one-byte and cut-off text."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return "".join(text.split()).isprintable()
