"""Read one record in the OSV format, keeping what bears on the ecosystems that are known."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from search.ecosystems import BY_OSV_NAME
from search.models.rules import Severity
from search.values import InvalidValue
from search.values.text import quoted, storable

_ID = re.compile(r"\w[\w.:-]{0,199}", re.ASCII)
_EVENTS = ("introduced", "fixed", "last_affected", "limit")
_RATINGS = {str(each.label): each.value for each in Severity} | {"moderate": Severity.MEDIUM.value}
_TYPE_NAMES: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
# A record that was written by hand may say `pypi` or `Composer`, and must not be left out for it.
_BY_SPELLING = {
    spelling: each for name, each in BY_OSV_NAME.items() for spelling in (name.lower(), each.name)
}
_EPOCH = datetime.fromtimestamp(0, UTC)


class Package(NamedTuple):
    """The fields of `AffectedPackage`."""

    ecosystem: str
    name: str
    key: str
    short_key: str
    ranges: str
    versions: str


class OsvRecord(NamedTuple):
    """The fields of `Advisory`, and then its packages."""

    osv_id: str
    modified_microseconds: int
    published: int | None
    withdrawn: int | None
    summary: str
    details: str
    urls: str
    aliases: str
    severity: int | None
    packages: tuple[Package, ...]


def read_record(document: Any) -> OsvRecord:
    """Raises `InvalidValue`, which names the field at fault."""
    if not isinstance(document, dict):
        raise InvalidValue("it is not an OSV record, which is an object")
    osv_id = _id(document.get("id"), "id")
    if (modified := _microseconds(document, "modified")) is None:
        raise InvalidValue("modified is missing")
    published, withdrawn = (_microseconds(document, key) for key in ("published", "withdrawn"))
    affected = _list(document, "affected", dict)
    urls = (_get(each, "url", str) for each in _list(document, "references", dict))
    return OsvRecord(
        osv_id,
        modified,
        published and published // 10**6,
        withdrawn and withdrawn // 10**6,
        storable(_get(document, "summary", str)),
        storable(_get(document, "details", str)),
        "\n".join(storable(url) for url in urls if re.fullmatch(r"https?://\S+", url)),
        "\n".join(_id(alias, "aliases") for alias in _list(document, "aliases", str)),
        Severity.CRITICAL.value if osv_id.startswith("MAL-") else _severity([document, *affected]),
        tuple(_packages(affected)),
    )


def _get(parent: dict[str, Any], key: str, kind: type) -> Any:
    value = parent.get(key)
    if not isinstance(value, kind | None):
        raise InvalidValue(f"{key} is not {_TYPE_NAMES[kind]}")
    return value or kind()


def _list(parent: dict[str, Any], key: str, kind: type) -> list[Any]:
    return [
        _get({f"an item of {key}": each}, f"an item of {key}", kind)
        for each in _get(parent, key, list)
    ]


def _id(text: Any, key: str) -> str:
    if not (isinstance(text, str) and _ID.fullmatch(text)):
        raise InvalidValue(
            f"{key} is missing" if text is None else f"{key}: {quoted(str(text))} is not an id"
        )
    return text


def _microseconds(document: dict[str, Any], key: str) -> int | None:
    if not (value := document.get(key)):
        return None
    try:
        time = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)
    except (TypeError, ValueError):
        raise InvalidValue(f"{key}: {quoted(str(value))} is not a time") from None
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def _packages(affected: list[dict[str, Any]]) -> Iterator[Package]:
    for each in affected:
        package = _get(each, "package", dict)
        # A repository may follow the ecosystem, as in Maven:https://maven.example/.
        given = _get(package, "ecosystem", str).partition(":")[0]
        if ecosystem := _BY_SPELLING.get(given.strip().lower()):
            if not 0 < len(name := storable(_get(package, "name", str)).strip()) <= 500:
                raise InvalidValue("a package's name is missing, or is over 500 characters")
            ranges = [_events(r) for r in _list(each, "ranges", dict) if r.get("type") != "GIT"]
            versions = "\n".join(map(storable, _list(each, "versions", str)))
            keys = ecosystem.keys_of(name)
            yield Package(ecosystem.name, name, *keys, json.dumps(ranges), versions)


def _events(version_range: dict[str, Any]) -> list[dict[str, str]]:
    events = _list(version_range, "events", dict)
    known = [
        {k: storable(_get(e, k, str)) for k in _EVENTS if e.get(k) not in (None, "")}
        for e in events
    ]
    if not any("introduced" in event for event in known):
        raise InvalidValue("a range has no event that says where it was introduced")
    return known


def _severity(parts: list[dict[str, Any]]) -> int | None:
    """Return the publisher's own rating, or else that of the worst CVSS vector."""
    own = (part.get(key) for part in parts for key in ("database_specific", "ecosystem_specific"))
    words = (str(each.get("severity")).lower() for each in own if isinstance(each, dict))
    scores = (_get(each, "score", str) for part in parts for each in _list(part, "severity", dict))
    ratings = [_RATINGS[word] for word in words if word in _RATINGS] or map(_rating_of, scores)
    return max(filter(None, ratings), default=None)


@lru_cache(maxsize=8192)
def _rating_of(vector: str) -> int | None:
    from cvss import CVSS2, CVSS3, CVSS4, CVSSError

    version = {"CVSS:4": CVSS4, "CVSS:3": CVSS3}.get(vector[:6], CVSS2)
    try:
        return _RATINGS.get(version(vector).severities()[0].lower(), Severity.LOW.value)
    except CVSSError:
        return _RATINGS.get(vector.lower())
