"""Fold the advisories of a component into flaws. One flaw often has several records and ids."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import F

from search.db.lookups import AnyId
from search.ecosystems import ECOSYSTEMS
from search.models import AdvisoryMatch
from search.models.rules import Severity

UNRATED = Severity.MEDIUM
"""What a flaw counts as when none of its advisories gives a severity."""


class Flaw(NamedTuple):
    records: tuple[str, ...]
    """The ids of its advisories that match, the most severe first."""
    aliases: tuple[str, ...]
    """Its other ids."""
    summary: str
    severity: int | None
    is_certain: bool
    """Or else it is unknown whether the component is affected."""
    fixed_in: str

    @property
    def id(self) -> str:
        return self.records[0]

    @property
    def level(self) -> int:
        return int(self.severity or UNRATED)

    @property
    def severity_word(self) -> str:
        return str(Severity(self.severity).label) if self.severity else "unrated"

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "aliases": sorted({*self.records[1:], *self.aliases}),
            "severity": self.severity_word,
            "fixed_in": self.fixed_in or None,
        }


def flaws_of(component_ids: Collection[int]) -> defaultdict[int, list[Flaw]]:
    """Return the flaws of each component, the worst first, in one query."""
    matches = AdvisoryMatch.objects.filter(AnyId(F("component_id"), sorted(component_ids)))
    fields = (f"advisory__{name}" for name in ("osv_id", "aliases", "summary", "severity"))
    single = defaultdict(list)
    for component_id, ecosystem, osv_id, aliases, *rest in matches.values_list(
        "component", "component__ecosystem", *fields, "is_certain", "fixed_in"
    ):
        single[component_id, ecosystem].append(Flaw((osv_id,), tuple(aliases.splitlines()), *rest))
    found = defaultdict(list)
    for (component_id, ecosystem), flaws in single.items():
        folded = (_fold(ecosystem, same) for same in _sharing_ids(flaws))
        found[component_id] = sorted(folded, key=lambda f: (not f.is_certain, -f.level, f.id))
    return found


def highest(ecosystem: str, versions: Iterable[str]) -> str:
    return max(filter(None, versions), key=ECOSYSTEMS[ecosystem].sort_key, default="")


def _sharing_ids(flaws: list[Flaw]) -> list[list[Flaw]]:
    groups: list[tuple[set[str], list[Flaw]]] = []
    for flaw in flaws:
        ids, members = {flaw.id, *flaw.aliases}, [flaw]
        for group in [group for group in groups if not ids.isdisjoint(group[0])]:
            groups.remove(group)
            ids, members = ids | group[0], members + group[1]
        groups.append((ids, members))
    return [members for _, members in groups]


def _fold(ecosystem: str, same: list[Flaw]) -> Flaw:
    same = sorted(same, key=lambda flaw: (-(flaw.severity or 0), flaw.id))
    records = tuple(flaw.id for flaw in same)
    return Flaw(
        records,
        tuple(sorted({alias for flaw in same for alias in flaw.aliases}.difference(records))),
        next((flaw.summary for flaw in same if flaw.summary), ""),
        same[0].severity,
        any(flaw.is_certain for flaw in same),
        highest(ecosystem, (flaw.fixed_in for flaw in same)),
    )
