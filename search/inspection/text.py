"""Tell text from binary, and say whether a text is of a kind that can be judged."""

import codecs
import re
from collections.abc import Iterable, Iterator

from search.inspection.values import Strength, is_placeholder, strength_of
from search.values.encoding import encoding_of_file, is_wide

_SMALL_BYTES = 4096
_CONTROL = re.compile(rb"[\0-\x06\x0e-\x19\x1c-\x1f]")
_STRUCTURED = re.compile(
    r"\s*(?:[\[{]\s*[\"\[{}\]]|<[?!\w]|#!|/\*|ssh-\w+ AAAA|ecdsa-sha2-|\$ANSIBLE_VAULT"
    r"|-{4,5} ?BEGIN (?:CERT|(?:RSA |PGP |SSH2 )?PUBLIC|X509|PKCS7|\w+ PARAM|NEW CERT|TRUSTED"
    r"|PGP SIGN))"
)
_CODE_WORD = re.compile(r"(?=\S{0,40}[A-Za-z])(?=\S{0,40}[\d@!])\S{6}")
_MIN_PLAIN_LINES = 4
# A comment, a heading, a setting, or a line of a program.
_KNOWN_LINE = re.compile(
    r"\s*(?:[#;]|//|--|\[.*\]\s*$|(?:export |set |- )?[\w.@/:\[\]\"'-]+\s*(?:=|:(?:\s|$))|- |[}\])]"
    r"|(?:machine|default|import|from|use|layout|dotenv|source_\w+|PATH_add)\b)"
)
_SENTENCE = re.compile(r"(?:\b[^\W\d_]+[,.]? ){5}")
_CRYPT_LINE = re.compile(r"[\w.@-]+:(?=\S*[A-Z])(?=\S*[a-z])([./A-Za-z0-9]{12}[.26AEIMQUYcgkosw])")


def wide_encoding(head: bytes) -> str | None:
    """Return the name of the encoding, if the file is text in UTF-16 or UTF-32."""
    match = encoding_of_file(head) if b"\0" in head[:256] else None
    if not (match and is_wide(match)):
        return None
    start = head[:512].decode(match.encoding, "ignore")
    return match.encoding if "".join(start.split()).lstrip("\ufeff").isprintable() else None


def as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    return (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))


def is_text(head: bytes) -> bool:
    sample = head[:1024]
    return len(_CONTROL.findall(sample)) * 50 <= len(sample) and b"\0" not in sample[:64]


def has_escaped_source(head: bytes) -> bool:
    """Whether it may hold whole programs in strings, as notebooks and source maps do."""
    return head.lstrip()[:1] == b"{" or b'eval("' in head or b"sourcesContent" in head


def unescape(data: bytes) -> bytes:
    """Undo JSON's escapes. A line break becomes a carriage return, to keep the line numbers."""
    if b"\\" not in data:
        return data
    for escaped, plain in ((b"\\\\", b"\0"), (b'\\"', b'"'), (b"\\n", b"\r"), (b"\\t", b"\t")):
        data = data.replace(escaped, plain)
    return data.replace(b"\\/", b"/").replace(b"\0", b"\\")


def is_recognised(text: str) -> bool:
    """Whether it is settings, markup, a program, a public key, or plain words and numbers."""
    if _STRUCTURED.match(text):
        return True
    lines = [line[:200] for line in text[:_SMALL_BYTES].splitlines()[:30] if line.strip()]
    known = sum(bool(_KNOWN_LINE.match(line) or _SENTENCE.search(line)) for line in lines)
    is_plain = len(lines) >= _MIN_PLAIN_LINES and not any(map(_CODE_WORD.search, lines))
    return is_plain or 2 * known >= len(lines)


def has_bare_value(text: str) -> bool:
    """Whether a short text has what could be a password, though nothing says that it is one."""
    if len(text) > _SMALL_BYTES or _STRUCTURED.match(text) or re.search(r"[;{(]\r?\n", text):
        return False
    lines = (line.strip() for line in text.splitlines())
    bare = (line for line in lines if line[:1] not in "#" and "=" not in line.rstrip("="))
    return any(_is_like_password(re.split(r"[\s|]+|: ?", line)[-1]) for line in bare)


def _is_like_password(value: str) -> bool:
    if not (8 <= len(value) <= 200 and re.search(r"[\d!]", value)) or is_placeholder(value):
        return False
    is_name = re.fullmatch(r"[\w.-]+@[\w.-]+|v?[\d.TZ:+-]+|[a-z\d-]+(?:\.[a-z\d]+)+", value)
    return not is_name and strength_of(value) > Strength.WORDS


def crypt_hashes(text: str) -> list[tuple[int, str]]:
    """Return the lines and hashes of an htpasswd file in the oldest format, which has no prefix."""
    lines = text[:_SMALL_BYTES].splitlines()
    numbered = [(n, line) for n, line in enumerate(lines, 1) if line and line[0] != "#"]
    found = []
    for number, line in numbered:
        if not (match := _CRYPT_LINE.fullmatch(line)):
            return []
        found.append((number, match[1]))
    return found
