"""Whether an advisory's ranges and versions include one version, as the OSV format defines it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from search.ecosystems.base import Ecosystem

Events = Sequence[dict[str, str]]
# Of events at one version, a range ends before the next starts, and that starts before its last.
_ORDER = {"fixed": 0, "introduced": 1, "last_affected": 2}


class Verdict(NamedTuple):
    is_certain: bool
    fixed_in: str = ""


def verdict_on(
    ecosystem: Ecosystem, version: str, ranges: Sequence[Events], versions: Sequence[str]
) -> Verdict | None:
    """Return None only if the version is certainly not affected."""
    key, is_listed = cached_key(ecosystem.sort_key, version), version in versions
    # A branch sorts before every release, which says nothing of the code in it.
    if key is None or version.startswith("dev-"):
        return Verdict(is_listed or any(map(_has_no_bounds, ranges)))
    answers = [_includes(ecosystem, events, key) for events in ranges]
    keys = (cached_key(ecosystem.sort_key, each) for each in versions)
    listed = (each for each in keys if each is not None)
    if is_listed or any(answers) or key in listed:
        return Verdict(True, _first_fix(ecosystem, ranges, key))
    # An advisory that names only commits says nothing of releases.
    is_safe = (ranges or versions) and None not in answers and ecosystem.is_regular(version)
    return None if is_safe else Verdict(False)


@lru_cache(maxsize=2**15)
def cached_key(key_of: Callable[[str], Any], version: str) -> Any:
    """The advisories of one package name the same versions again and again."""
    return key_of(version)


def _has_no_bounds(events: Events) -> bool:
    return list(events) == [{"introduced": "0"}]


def _includes(ecosystem: Ecosystem, events: Events, key: Any) -> bool | None:
    """Return None if one of the range's bounds cannot be ordered."""
    pairs = [pair for event in events for pair in event.items() if pair != ("limit", "*")]
    is_affected = ("introduced", "0") in pairs
    bounds = [
        (cached_key(ecosystem.sort_key, at), kind)
        for kind, at in pairs
        if (kind, at) != ("introduced", "0")
    ]
    if any(at is None for at, _ in bounds):
        return None
    limits = [at for at, kind in bounds if kind == "limit"]
    if limits and key >= max(limits):
        return False
    for at, _, kind in sorted((at, _ORDER[kind], kind) for at, kind in bounds if kind in _ORDER):
        if key > at or (key == at and kind != "last_affected"):
            is_affected = kind == "introduced"
    return is_affected


def _first_fix(ecosystem: Ecosystem, ranges: Sequence[Events], key: Any) -> str:
    fixes = {event["fixed"] for events in ranges for event in events if "fixed" in event}
    later = [
        (at, fix)
        for fix in fixes
        if (at := cached_key(ecosystem.sort_key, fix)) is not None and at > key
    ]
    safe = (
        fix for at, fix in sorted(later) if not any(_includes(ecosystem, e, at) for e in ranges)
    )
    return next(safe, "")
