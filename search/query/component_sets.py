"""Find the components and copies that a term of a search stands for."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import F, Q, QuerySet

from search.db.lookups import AnyId, Like
from search.ecosystems import ECOSYSTEMS
from search.models import AdvisoryMatch, AdvisoryName, Component, ComponentCopy
from search.query.conditions import AffectedComponents, NamedComponents

OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


def copies_in(term: NamedComponents | AffectedComponents) -> QuerySet[ComponentCopy]:
    """Suppressed copies are included."""
    copies = ComponentCopy.objects.filter(is_installed=term.is_installed)
    if isinstance(term, AffectedComponents):
        return copies.filter(component__in=_matches(term).values("component"))
    named = components_named(term.parts)
    if not term.bounds:
        return copies.filter(component__in=named.values("id"))
    rows = named.values_list("id", "ecosystem", "version")
    ids = [key for key, ecosystem, version in rows if is_within(ecosystem, version, term.bounds)]
    return copies.filter(AnyId(F("component_id"), ids))


def components_named(parts: tuple[str, ...]) -> QuerySet[Component]:
    """A name may start with its ecosystem, as in `npm:lodash`, and Maven's may lack the group."""
    if not any(parts):
        return Component.objects.all()
    name, found = "*".join(parts), Q()
    for ecosystem in ECOSYSTEMS.values():
        for text in {name.lower(), name.lower().removeprefix(f"{ecosystem.name}:")}:
            key, short_key = ecosystem.keys_of(text)
            if "*" in key:
                test = Q(Like(F("key"), (*key.split("*"),))) | Q(
                    Like(F("short_key"), (*key.split("*"),))
                )
            else:
                # A jar that does not name its group may be the one that is meant.
                test = Q(short_key=short_key) & (Q(key__in=[key, short_key]) if ":" in key else Q())
            if ":" not in text or ecosystem.name == "maven":
                found |= Q(test, ecosystem=ecosystem.name)
    return Component.objects.filter(found)


def is_within(ecosystem: str, version: str, bounds: Iterable[tuple[str, str]]) -> bool | None:
    """Return None if that is unknown, because a version cannot be ordered."""
    sort_key, answers = ECOSYSTEMS[ecosystem].sort_key, list[bool | None]()
    for sign, bound in bounds:
        ours, theirs = sort_key(version), sort_key(bound)
        if ours is not None and theirs is not None:
            answers.append(OPERATORS[sign](ours, theirs))
        else:
            answers.append(OPERATORS[sign](version, bound) if sign in ("==", "!=") else None)
    return False if False in answers else None if None in answers else True


def advisory_ids_named(parts: tuple[str, ...]) -> QuerySet[AdvisoryName, Any]:
    """Return the ids of the advisories with such a name, and of the others for the same flaws."""
    names = AdvisoryName.objects
    named = names.filter(Like(F("name"), parts) if parts[1:] else Q(name=parts[0]))
    if not parts[1:]:
        every_name = names.filter(advisory__in=named.values("advisory")).values("name")
        named = names.filter(name__in=every_name)
    return named.values("advisory")


def _matches(term: AffectedComponents) -> QuerySet[AdvisoryMatch]:
    matches = AdvisoryMatch.objects.filter(is_certain=term.is_certain)
    return (
        matches.filter(advisory__in=advisory_ids_named(term.parts)) if any(term.parts) else matches
    )
