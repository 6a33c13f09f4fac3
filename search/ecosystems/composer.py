"""PHP packages, which OSV files under Packagist."""

import re
from functools import cmp_to_key
from typing import Any

from search.ecosystems.base import Ecosystem, ManifestKind, Named, names_and_versions, parse_json

_NUMBER = "#"
# A word counts by its start, so `alpha` is `a`, and `pl` and `patch` are `p`.
_ORDER = ["dev", "a", "b", "rc", _NUMBER, "p"]


def _rank(part: str) -> int:
    part = _NUMBER if part.isdecimal() else part
    return next((rank for rank, start in enumerate(_ORDER) if part.startswith(start)), -1)


def _compare(left: list[str], right: list[str]) -> int:
    """The order of PHP's `version_compare`, in which 1.0 comes before 1.0.0."""
    for a, b in zip(left, right, strict=False):
        are_numbers = a.isdecimal() and b.isdecimal()
        if difference := int(a) - int(b) if are_numbers else _rank(a) - _rank(b):
            return difference
    if len(left) < len(right):
        return -_compare(right, left)
    rest = left[len(right) :]
    if not rest:
        return 0
    return 1 if rest[0].isdecimal() else _compare(rest, [_NUMBER])


_key_of_parts = cmp_to_key(_compare)


def sort_key(version: str) -> Any:
    text = version.lower().removeprefix("v").partition("+")[0]
    parts = re.findall(r"\d+|[^\d._-]+", text)
    return _key_of_parts(parts) if re.match(r"\d|dev-", text) else None


def _is_regular(version: str) -> bool:
    """A branch, such as `dev-main` or `2.x-dev`, does not say which commit is installed."""
    return not re.search(r"^dev-|x-dev$|no-version-set", version)


def _installed(text: str) -> list[Named]:
    document = parse_json(text)  # Composer 1 wrote a bare list.
    return names_and_versions(document if isinstance(document, list) else document["packages"])


def _lock(text: str) -> list[Named]:
    document = parse_json(text)
    return names_and_versions([*document["packages"], *(document.get("packages-dev") or ())])


_INSTALLED = re.compile(r"/composer/installed\.json$")
ECOSYSTEM = Ecosystem(
    "composer",
    "Composer",
    "Packagist",
    str.lower,
    sort_key,
    manifests=(
        ManifestKind("installed.json", "composer", _INSTALLED, _installed, is_installed=True),
        ManifestKind("composer.lock", "composer", re.compile(r"/composer\.lock$"), _lock, False),
    ),
    manifest_endings=("installed.json", ".lock"),
    query="filename:(=installed.json =composer.lock)",
    is_regular=_is_regular,
)
