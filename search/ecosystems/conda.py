"""Conda packages. OSV has no advisories for them, but most in Python are PyPI components too."""

import re

from search.ecosystems.base import Ecosystem, ManifestKind, Named, names_and_versions, parse_json
from search.values.versions import version_key

_RECORD = re.compile(r"/conda-meta/([^/]+)-([^/-]+)-[^/-]+\.json$")


def _record(text: str) -> list[Named]:
    return names_and_versions([parse_json(text)])


def _named_by_path(path: str) -> Named | None:
    match = _RECORD.search(path) if "/conda-meta/" in path else None
    return Named(*match.groups()) if match else None


ECOSYSTEM = Ecosystem(
    "conda",
    "conda",
    None,
    str.lower,
    sort_key=lambda version: version_key(version) if re.match(r"v?\d", version) else None,
    manifests=(ManifestKind("conda-meta", "conda", _RECORD, _record, is_installed=True),),
    manifest_endings=(".json",),
    query="directory:*/conda-meta/",
    named_by_path=_named_by_path,
)
