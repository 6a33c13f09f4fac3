"""Hashes, size and media type of a content, from one pass that keeps none of it."""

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
# Source code has no signature, so these are guesses from a keyword or two. A name knows better.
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
        self._digests = [hashlib.new(kind, usedforsecurity=False) for kind in Hashes._fields]

    def update(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self.head += chunk[: _HEAD_BYTES - len(self.head)]
        for digest in self._digests:
            digest.update(chunk)

    def result(self, name: bytes) -> Fingerprint:
        hashes = Hashes(*(digest.digest() for digest in self._digests))
        return Fingerprint(hashes, self.size, detect_media_type(self.head, name))


@cache
def _signatures() -> MagicDb:
    return MagicDb()


def detect_media_type(head: bytes, name: bytes) -> str:
    """Content decides. The name only says which kind of text some text is."""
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
    """The signature library calls text binary when it is one byte long, or cut mid-character."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return "".join(text.split()).isprintable()
