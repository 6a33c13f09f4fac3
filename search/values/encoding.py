"""Detect the encoding of text, with charset-normalizer."""

from charset_normalizer import CharsetMatch, from_bytes

# A few accented letters among URLs and hashes are too little to tell one code page from another,
# so the others need --encoding. Latin-1 has the five bytes that Windows-1252 leaves undefined.
_ASCII_COMPATIBLE = ["utf_8", "cp1252", "latin_1"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# URLs and JSON score as messy text. Only UTF-16 read a byte at a time scores higher than this.
_MAX_MESS = 3.0
_SAMPLE_BYTES = 1024


def encoding_of_file(head: bytes) -> CharsetMatch | None:
    """Detect from a file's start whether it is UTF-16 or UTF-32, or has a byte-order mark."""
    # Only the mark and the ASCII characters are shown to the library, which would take a run of
    # accented letters for UTF-16. Groups of four bytes keep the characters of each width whole.
    groups = (head[at : at + 4] for at in range(4, min(len(head) - 3, _SAMPLE_BYTES), 4))
    sample = head[:4] + b"".join(group for group in groups if group.isascii())
    return _detect(sample, _ASCII_COMPATIBLE + _WIDE, _SAMPLE_BYTES)


def encoding_of_lines(lines: bytes) -> CharsetMatch:
    """Detect the encoding of some lines of an ASCII-compatible file: the first that fits them."""
    match = _detect(lines, _ASCII_COMPATIBLE, scored_bytes=0)
    assert match is not None, "Latin-1 fits any bytes"
    return match


def is_wide(match: CharsetMatch) -> bool:
    """Whether the encoding is UTF-16 or UTF-32."""
    return match.encoding in _WIDE


def _detect(data: bytes, encodings: list[str], scored_bytes: int) -> CharsetMatch | None:
    matches = from_bytes(
        data,
        cp_isolation=encodings,
        steps=1,
        chunk_size=scored_bytes,
        threshold=_MAX_MESS,
        preemptive_behaviour=False,
        enable_fallback=False,
    )
    # Nearly any bytes are also valid as UTF-16, in Chinese characters.
    return min(matches, key=is_wide, default=None)
