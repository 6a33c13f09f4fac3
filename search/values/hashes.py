"""The three hashes that identify a content: SHA256, SHA1 and MD5."""

import hashlib
import re
from binascii import unhexlify
from typing import NamedTuple

from search.values import InvalidValue
from search.values.text import quoted

EMPTY_SHA256 = hashlib.sha256().digest()
HEX_LENGTHS = {"sha256": 64, "sha1": 40, "md5": 32}
_KINDS = {length: kind for kind, length in HEX_LENGTHS.items()}
_HEX = re.compile("[0-9a-fA-F]+")


class Hashes(NamedTuple):
    """Digests of one content. Any of them may be unknown."""

    sha256: bytes | None = None
    sha1: bytes | None = None
    md5: bytes | None = None

    @property
    def best(self) -> bytes:
        """The strongest known digest. Empty if none is known."""
        return self.sha256 or self.sha1 or self.md5 or b""

    def contradicts(self, other: "Hashes") -> bool:
        return self != other and any(a and b and a != b for a, b in zip(self, other, strict=True))

    def shares_a_kind_with(self, other: "Hashes") -> bool:
        return any(a and b for a, b in zip(self, other, strict=True))

    def confirms(self, other: "Hashes") -> bool:
        return self.shares_a_kind_with(other) and not self.contradicts(other)

    def filled_from(self, other: "Hashes") -> "Hashes":
        return Hashes(self.sha256 or other.sha256, self.sha1 or other.sha1, self.md5 or other.md5)

    def as_hex(self) -> dict[str, str | None]:
        return {kind: digest.hex() if digest else None for kind, digest in self._asdict().items()}


def kind_of_hash(text: str) -> str | None:
    """Return the algorithm that some hex digits could be a hash of, going by their number."""
    return _KINDS.get(len(text)) if _HEX.fullmatch(text) else None


def parse_hash(kind: str, text: str) -> bytes:
    try:
        if len(text) == HEX_LENGTHS[kind]:
            return unhexlify(text)
    except ValueError:
        pass
    raise InvalidValue(
        f"{quoted(text)} is not a whole {kind.upper()} of {HEX_LENGTHS[kind]} hex digits"
    )
