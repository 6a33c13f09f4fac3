"""Parse one line of output from sha256sum, md5deep, BSD's tools or OpenSSL."""

import re
from typing import NamedTuple

_HEX = "[0-9a-fA-F]{32,128}"
_PLAIN = re.compile(
    # md5deep puts a size before the hash with -z, and a time after it with -t.
    rf" *(?:(?P<size>[0-9]{{1,19}})[ \t]+)?(?P<escaped>\\?)"
    rf"(?P<hex>{_HEX}(?:[ \t]+{_HEX}(?=[ \t]+\S))*)"
    r"(?: +[0-9]{4}(?::[0-9]{2}){5})?(?P<separator> [ *]| |\t)(?P<name>.+)",
    re.DOTALL,
)
_TAGGED = re.compile(
    rf" *(?P<escaped>\\?)(?P<tag>[\w/-]+) *\((?P<name>.+)\) ?= ?(?P<hex>{_HEX})\s*", re.DOTALL
)
_END_OF_TAGGED = re.compile(rf"\) ?= ?{_HEX}")
_ESCAPES = {"\\": "\\", "n": "\n", "r": "\r"}

SIZE_LINE = re.compile(r"(?P<name>.+): (?P<size>[0-9]{1,19}) bytes\s*")
"""Some lists give a file's size on the line above its hashes."""


class Checksum(NamedTuple):
    """One file's name and digests."""

    digests: list[str]
    name: str
    tag: str | None = None
    """The algorithm, where the line names it."""
    size: str | None = None
    is_escaped: bool = False
    """GNU's tools escaped its name, so a backslash that is left is part of the name."""
    separator: str = ""
    """What stands between the digests and the name. GNU's tools write two characters."""


def parse_checksum(line: str) -> Checksum | None:
    """Parse a line that gives the checksums of one file. None for any other."""
    match = _PLAIN.fullmatch(line) or _TAGGED.fullmatch(line)
    if not match or (match.re is _TAGGED and _END_OF_TAGGED.search(match["name"])):
        return None
    name, parts = match["name"], match.groupdict()
    if match["escaped"]:
        name = re.sub(r"\\([\\nr])", lambda escape: _ESCAPES[escape[1]], name)
    return Checksum(
        digests=match["hex"].split(),
        name=name,
        tag=parts.get("tag"),
        size=parts.get("size"),
        is_escaped=bool(match["escaped"]),
        separator=parts.get("separator", ""),
    )
