"""One line of sha256sum's output, or of its kin: md5deep, BSD's tools and OpenSSL."""

import re
from typing import NamedTuple

_HEX = "[0-9a-fA-F]{32,128}"
_PLAIN = re.compile(
    # md5deep puts a size before the hash with -z, and a time after it with -t.
    rf" *(?:(?P<size>[0-9]{{1,19}})[ \t]+)?(?P<escaped>\\?)"
    rf"(?P<hex>{_HEX}(?:[ \t]+{_HEX}(?=[ \t]+\S))*)"
    r"(?: +[0-9]{4}(?::[0-9]{2}){5})?(?: [ *]| |\t)(?P<name>.+)",
    re.DOTALL,
)
_TAGGED = re.compile(
    rf" *(?P<escaped>\\?)(?P<tag>[\w/-]+) *\((?P<name>.+)\) ?= ?(?P<hex>{_HEX})\s*", re.DOTALL
)
_ESCAPES = {"\\": "\\", "n": "\n", "r": "\r"}

SIZE_LINE = re.compile(r"(?P<name>.+): (?P<size>[0-9]{1,19}) bytes\s*")
"""Some lists give a file's size on the line above its hashes."""


class Checksum(NamedTuple):
    digests: list[str]
    name: str
    tag: str | None = None
    """The algorithm, where the line names it."""
    size: str | None = None
    is_escaped: bool = False
    """GNU's tools escaped its name, so a backslash that is left is part of the name."""


def parse_checksum(line: str) -> Checksum | None:
    match = _PLAIN.fullmatch(line) or _TAGGED.fullmatch(line)
    if not match:
        return None
    name, parts = match["name"], match.groupdict()
    if match["escaped"]:
        name = re.sub(r"\\([\\nr])", lambda escape: _ESCAPES[escape[1]], name)
    digests = match["hex"].split()
    return Checksum(digests, name, parts.get("tag"), parts.get("size"), bool(match["escaped"]))
