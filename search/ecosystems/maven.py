"""Java libraries. A name is `group:artifact`, or the artifact alone if a jar does not say more."""

import re
from typing import Any

from search.ecosystems.base import Ecosystem, ManifestKind, Named

ARCHIVE_ENDINGS = (".jar", ".war", ".ear")

_PROPERTIES = re.compile(r"/META-INF/maven/[^/]+/[^/]+/pom\.properties$")
_NAMED_ARCHIVE = re.compile(r"/([A-Za-z][\w.-]*)-(\d+(?:\.\d+)+(?:[.-]\w+)*)\.[jwe]ar$")
_NOT_CODE = re.compile(r"-(?:sources|javadoc|tests)$")
_TOKEN = re.compile(r"(?P<separator>[.-]?)(?P<text>\d+|[^\d.-]+|(?<=[.-]))")
_QUALIFIERS = ["alpha", "beta", "milestone", "rc", "snapshot", "", "sp"]
_SPELLINGS = {"cr": "rc", "ga": "", "final": "", "release": ""}
_BEFORE_A_NUMBER = {"a": "alpha", "b": "beta", "m": "milestone"}
# What may follow a version's start, in order: 1-rc < 1 < 1-sp < 1-1 < 1.1.
_QUALIFIER, _AFTER_A_DASH, _AFTER_A_DOT = range(3)
_END = (_QUALIFIER, _QUALIFIERS.index(""), "")


def sort_key(version: str) -> tuple[Any, ...] | None:
    """Maven's order. Debian's stand-ins for a version, such as `debian` and `2.x`, have none."""
    if not re.match(r"v?\d", version) or version.endswith(".x"):
        return None
    text, key = version.lower().removeprefix("v"), list[tuple[Any, ...]]()
    for token in _TOKEN.finditer(text):
        word = token["text"] or "0"
        if word.isdecimal() and (token["separator"] == "." or not token.start()):
            key.append((_AFTER_A_DOT, int(word)))
            continue
        _trim(key)
        if word.isdecimal():
            key.append((_AFTER_A_DASH, int(word)))
        else:
            is_before_number = text[token.end() : token.end() + 1].isdecimal()
            word = (_BEFORE_A_NUMBER if is_before_number else {}).get(word, word)
            word = _SPELLINGS.get(word, word)
            rank = _QUALIFIERS.index(word) if word in _QUALIFIERS else len(_QUALIFIERS)
            key.append((_QUALIFIER, rank, word))
    _trim(key)
    return *key, _END


def _trim(key: list[tuple[Any, ...]]) -> None:
    """Drop the zeros and the words for a release that end a part, since 1.0-ga is 1."""
    while key and key[-1] in (_END, (_AFTER_A_DOT, 0), (_AFTER_A_DASH, 0)):
        key.pop()


def _properties(text: str) -> list[Named]:
    values = dict(re.findall(r"(?m)^[ \t]*(\w+)[ \t]*[=:][ \t]*(\S+)", text))
    group, artifact = values.get("groupId"), values.get("artifactId")
    return [Named(group and artifact and f"{group}:{artifact}", values.get("version"))]


def _named_by_path(path: str) -> Named | None:
    match = _NAMED_ARCHIVE.search(path) if path.endswith(ARCHIVE_ENDINGS) else None
    return Named(*match.groups()) if match and not _NOT_CODE.search(match[2]) else None


def _unit_of(path: str) -> str:
    above = _PROPERTIES.sub("", path)
    return above.removesuffix("!") if above.endswith("!") else path


ECOSYSTEM = Ecosystem(
    "maven",
    "Maven",
    "Maven",
    str.lower,
    sort_key,
    manifests=(ManifestKind("pom.properties", "maven", _PROPERTIES, _properties, True),),
    manifest_endings=("pom.properties",),
    query="extension:(jar war ear) OR filename:=pom.properties",
    named_by_path=_named_by_path,
    unit_of=_unit_of,
)
