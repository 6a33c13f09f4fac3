"""An advisory as its page and the API give it. All of its text comes from a stranger."""

import json
from typing import Any

from search.models import Advisory, AffectedPackage
from search.values.times import format_iso

_EVENT_WORDS = {
    "introduced": "from",
    "fixed": "fixed in",
    "last_affected": "up to",
    "limit": "below",
}


def describe(advisory: Advisory) -> dict[str, Any]:
    """Prefetch `packages` to describe several."""
    published, withdrawn = advisory.published, advisory.withdrawn
    urls = advisory.urls.splitlines()
    return {
        "id": advisory.osv_id,
        "aliases": advisory.aliases.splitlines(),
        "summary": advisory.summary,
        "details": advisory.details,
        "severity": advisory.get_severity_display() or "unrated",
        "published": None if published is None else format_iso(published),
        "modified": format_iso(advisory.modified_microseconds // 10**6),
        "withdrawn": None if withdrawn is None else format_iso(withdrawn),
        "is_sample": advisory.is_sample,
        "references": [url for url in urls if url.startswith(("http://", "https://"))],
        "packages": [_package(each) for each in advisory.packages.all()],
    }


def _package(package: AffectedPackage) -> dict[str, Any]:
    return {
        "ecosystem": package.ecosystem,
        "name": package.name,
        "ranges": [_in_words(events) for events in json.loads(package.ranges)],
        "versions": package.versions.splitlines(),
    }


def _in_words(events: list[dict[str, str]]) -> str:
    return ", ".join(
        "from the first version"
        if pair == ("introduced", "0")
        else f"{_EVENT_WORDS[pair[0]]} {pair[1]}"
        for event in events
        for pair in event.items()
    )
