"""Parse package names and versions, and sort versions from both Python and conda."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from search.values import InvalidValue
from search.values.text import quoted

NPM = "npm"

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,199}")
_NPM_NAME = re.compile(r"(?=.{1,200}$)(?:@[\w~][\w.~-]*/[\w.~-]|[\w~])[\w.~-]*", re.ASCII)
_VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+!-]{0,99}")
_POST_BY_ANOTHER_NAME = re.compile(r"-[0-9]|[._-]r(?:ev)?[._-]?[0-9]|rev", re.IGNORECASE)
_SPELLINGS = {"alpha": "a", "beta": "b", "pre": "rc", "preview": "rc"}
# In order: 1.0.dev1 < 1.0a1 < 1.0 < 1.0+cpu < 1.0.post1 < 1.0.1.
_DEV, _WORD, _END, _POST, _NUMBER = (bytes([n]) for n in range(1, 6))


def parse_name(text: str, what: str = "package name") -> str:
    if not _NAME.fullmatch(text):
        raise InvalidValue(f"{quoted(text)} is not a {what} of letters, digits, dots and dashes")
    return text


def is_npm_name(text: str) -> bool:
    return bool(_NPM_NAME.fullmatch(text))


def parse_npm_name(text: str) -> str:
    if not is_npm_name(text):
        raise InvalidValue(f"{quoted(text)} is not an npm name, such as lodash or @types/node")
    return text


def package_key(name: str, ecosystem: str) -> str:
    """Normalise a name in the catalogue. For npm, `a.b` and `a-b` are different packages."""
    return name.lower() if ecosystem == NPM else name_key(name)


def name_key(name: str) -> str:
    """Normalise a package name, so that `typing_extensions` equals `Typing-Extensions`."""
    return canonicalize_name(name)


def parse_version(text: str) -> str:
    if not _VERSION.fullmatch(text):
        raise InvalidValue(f"{quoted(text)} is not a version")
    return text


def version_key(version: str) -> bytes:
    """Return bytes that sort as versions do. They are equal for `2.8` and `2.8.0`."""
    # For Python, 1.0-1 and 1.0.rev1 are 1.0.post1. A conda version has no dash.
    if _POST_BY_ANOTHER_NAME.search(version):
        with suppress(InvalidVersion):
            version = str(Version(version))
    public, _, local = version.lower().removeprefix("v").partition("+")
    epoch, _, public = public.rpartition("!")
    return _encode(epoch) + _encode(public) + (_encode(local) if local else b"")


def _encode(text: str) -> bytes:
    key = zeros = b""
    # 1.0c1 is a release candidate, but 2024c is the one after 2024b.
    for token in re.findall("[0-9]+|[a-z]+", re.sub("(?<![a-z])c(?=[0-9])", "rc", text)):
        if token.isdigit():
            digits = token.lstrip("0").encode()
            zeros += _NUMBER + bytes([len(digits)]) + digits
            # Zeros count only when another number follows them.
            if digits:
                key, zeros = key + zeros, b""
        else:
            word = _WORD + _SPELLINGS.get(token, token).encode() + b"\0"
            key, zeros = key + {"dev": _DEV, "post": _POST}.get(token, word), b""
    return key + _END


def version_range(versions: Sequence[str]) -> str:
    """Format sorted versions briefly: one or two in full, and more as a range."""
    return (
        ", ".join(versions)
        if len(versions) < 3
        else f"{versions[0]} – {versions[-1]} ({len(versions)} versions)"
    )


class Release(NamedTuple):
    """One version of one package."""

    name: str
    version: str
    ecosystem: str = ""
    """`npm`, or blank for Python and conda, which share their names."""

    def __str__(self) -> str:
        """As its installer writes it."""
        return f"{self.name}{'@' if self.ecosystem == NPM else '=='}{self.version}"

    @property
    def search_name(self) -> str:
        """Its name for `package:`."""
        return f"{self.ecosystem}:{self.name}" if self.ecosystem else self.name

    def as_dict(self) -> dict[str, str]:
        return {key: value for key, value in self._asdict().items() if value}

    @property
    def identity(self) -> tuple[str, bytes]:
        return self.name, version_key(self.version)
