"""Why a list of findings may be shorter than it should be, so that no slip reads as "none"."""

from collections.abc import Iterator, Mapping
from typing import Any

from search.backends.database import matching_ids
from search.components import caveats
from search.components.services import visible_copies
from search.findings import reconciler
from search.findings.component_details import advisory_warnings
from search.models import Rule
from search.monitoring.coverage import not_fully_seen
from search.monitoring.ownership import NO_OWNER, find_owner
from search.query.budget import time_budget
from search.query.conditions import (
    EVERYTHING,
    All,
    AnyOf,
    Attribute,
    Condition,
    Equals,
    Exposed,
    Not,
    Term,
    all_of,
)
from search.query.reader import read_query
from search.values.hosts import canonical_host
from search.values.text import counted


def warnings_about(filters: Mapping[str, Any]) -> list[str]:
    """Say why findings may be missing from a list with these filters, which must be valid."""
    text, owner, host, state = (
        str(filters.get(name) or "").strip() for name in ("q", "owner", "host", "state")
    )
    host = host and canonical_host(host)
    warnings = [*_about_query(text, host, state or "open"), *_about_targets(owner, host)]
    warnings = list(dict.fromkeys([*warnings, *_about_advisories(owner, host)]))
    if not Rule.objects.filter(is_enabled=True).exists():
        warnings.append("No rule is enabled, so no file is reported.")
    if reconciler.is_behind():
        warnings.append("Some changes to files or rules have yet to reach the findings.")
    return warnings


def _about_query(text: str, host: str, state: str) -> Iterator[str]:
    query = read_query(text)
    if note := query.note():
        yield note
    yield from caveats.about_query(query.explicit)
    if state != "open" and _names_rules(query.explicit):
        yield (
            "In a query, exposure: and severity: leave out refused, accepted and dismissed files. "
            "Filter by rule or severity instead."
        )
    files = all_of([query.explicit, Equals(Attribute.HOST, host)]) if host else query.explicit
    with time_budget():
        is_empty = matching_ids(files, 1) == []
    if is_empty:
        yield (
            "The index holds no file."
            if files == EVERYTHING
            else "No file in the index matches, with a finding or without."
        )


def _names_rules(condition: Condition) -> bool:
    match condition:
        case Term(condition=member) | Not(member):
            return _names_rules(member)
        case All(members) | AnyOf(members):
            return any(map(_names_rules, members))
    return isinstance(condition, Exposed)


def _about_advisories(owner: str, host: str) -> list[str]:
    if host:
        return advisory_warnings(visible_copies().filter(host__name=host))
    if owner and owner != NO_OWNER:
        hosts = find_owner(owner).targets.values("host_name")
        return advisory_warnings(visible_copies().filter(host__name__in=hosts))
    return advisory_warnings()


def _about_targets(owner: str, host: str) -> Iterator[str]:
    targets = not_fully_seen()
    if owner:
        targets = targets.filter(owned_by=None if owner == NO_OWNER else find_owner(owner))
    if host:
        targets = targets.filter(host_name=host)
    if count := targets.count():
        yield (
            f"Findings may be missing: {counted(count, 'target')} could not be scanned in full, "
            "or not yet, or no longer. The Coverage page and the list of targets say why."
        )
