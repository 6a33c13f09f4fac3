"""Reading copies of components. Every page, export and count starts from `visible_copies`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.db.models import (
    Case,
    Count,
    Exists,
    F,
    OuterRef,
    Q,
    QuerySet,
    TextChoices,
    Value,
    When,
)

from search.backends.loading import load_records
from search.backends.suppression import exclude_suppressed
from search.components.flaws import Flaw, flaws_of, highest
from search.components.freshness import coverage
from search.db.lookups import AnyId
from search.ecosystems import ECOSYSTEMS
from search.models import Advisory, AdvisoryMatch, Component, ComponentCopy, ComponentGap, Owner
from search.models.rules import Severity
from search.monitoring.ownership import closest_targets
from search.query.component_sets import advisory_ids_named, components_named
from search.values.components import Basis
from search.values.record import Record

Copies = QuerySet[ComponentCopy]
Gaps = QuerySet[ComponentGap]

COPY_KEYS = {
    "ecosystem": f"One of {', '.join(ECOSYSTEMS)}.",
    "name": "For Maven, group:artifact, or the artifact alone if the jar does not name its group.",
    "version": "As its manifest or its path gives it.",
    "purl": "Its package URL.",
    "url": "Of its manifest or its archive.",
    "member": "Its path inside that archive.",
    "host": "The name of its host.",
    "owner": "The owner of the closest target above it.",
    "evidence": "installed, or declared if a lock file or a list of requirements asks for it.",
    "advisories": "The ids of all the records that certainly affect it.",
    "status": "affected, unknown, none-known, or not-covered if its ecosystem has no advisories.",
    "severity": "Of the worst advisory that affects it. An unrated one counts as medium.",
    "fixed_in": "The highest of the versions that fix its advisories, if each has a fix.",
    "possible_advisories": "The ids of the records that may or may not affect it.",
    "basis": "How it is known: by its manifest, by its path, or from the catalogue.",
    "observation": "The id of its file's observation.",
}
_BATCH_SIZE = 2000
_MOST_RECORDS_OF_A_FLAW = 20


class Status(TextChoices):
    """What the advisories say of a copy. None of these means that it is safe."""

    AFFECTED = "affected", "affected"
    UNKNOWN = "unknown", "unknown"
    NONE_KNOWN = "none-known", "none known"
    NOT_COVERED = "not-covered", "not covered"


class Match(NamedTuple):
    osv_id: str
    is_certain: bool
    fixed_in: str


class Copy(NamedTuple):
    """A copy with all that is shown of it."""

    row: ComponentCopy
    record: Record
    owner: str | None
    status: Status
    flaws: list[Flaw]
    matches: list[Match]

    @property
    def component(self) -> Component:
        return self.row.component

    @property
    def evidence(self) -> str:
        return "installed" if self.row.is_installed else "declared"

    @property
    def severity_word(self) -> str | None:
        return _worst(self.flaws)

    @property
    def fixed_in(self) -> str | None:
        fixes = [flaw.fixed_in for flaw in self.flaws if flaw.is_certain]
        return highest(self.component.ecosystem, fixes) if fixes and all(fixes) else None

    def as_dict(self) -> dict[str, Any]:
        """Return the public form, with the keys of `COPY_KEYS`."""
        component = self.component
        return {
            "ecosystem": component.ecosystem,
            "name": component.name,
            "version": component.version,
            "purl": purl_of(component),
            "url": str(self.record.url),
            "member": self.row.member or None,
            "host": self.record.url.host,
            "owner": self.owner,
            "evidence": self.evidence,
            "advisories": [each.osv_id for each in self.matches if each.is_certain],
            "status": self.status.value,
            "severity": self.severity_word,
            "fixed_in": self.fixed_in,
            "possible_advisories": [each.osv_id for each in self.matches if not each.is_certain],
            "basis": Basis(self.row.basis).name.lower(),
            "observation": self.record.id,
        }

    def under(self, advisories: Iterable[Advisory]) -> "Copy":
        """Return it with only the flaw that these records describe, and that flaw's fix."""
        ids = {advisory.osv_id for advisory in advisories}
        matches = [each for each in self.matches if each.osv_id in ids]
        return self._replace(
            status=Status.AFFECTED if any(m.is_certain for m in matches) else Status.UNKNOWN,
            flaws=[flaw for flaw in self.flaws if not ids.isdisjoint(flaw.records)],
            matches=matches,
        )


class Gap(NamedTuple):
    record: Record
    cause: str

    def as_dict(self) -> dict[str, Any]:
        return {"url": str(self.record.url), "host": self.record.url.host, "cause": self.cause}


class Version(NamedTuple):
    """One version of a package, with totals of its copies."""

    component: Component
    status: Status
    installed: int
    declared: int
    hosts: int
    flaws: list[Flaw]

    @property
    def severity_word(self) -> str | None:
        return _worst(self.flaws)


def _worst(flaws: list[Flaw]) -> str | None:
    level = max((flaw.level for flaw in flaws if flaw.is_certain), default=0)
    return str(Severity(level).label) if level else None


def visible_copies() -> Copies:
    return exclude_suppressed(ComponentCopy.objects.all())


def visible_gaps() -> Gaps:
    return exclude_suppressed(ComponentGap.objects.all())


def purl_of(component: Component) -> str | None:
    """Return None for a name that no package URL can hold, such as one that ends in a slash."""
    try:
        return ECOSYSTEMS[component.ecosystem].purl(component.name, component.version)
    except ValueError:
        return None


def with_status(copies: Copies) -> QuerySet[Any]:
    """Annotate `status`. Sample advisories cover only sample files."""
    loaded = [each for each in coverage() if each.advisories]
    real = [each.ecosystem for each in loaded if each.advisories > each.samples]
    is_covered = Q(component__ecosystem__in=real)
    if sampled := [each.ecosystem for each in loaded if each.ecosystem not in real]:
        is_covered |= Q(component__ecosystem__in=sampled, observation__is_sample=True)
    has_match = Exists(AdvisoryMatch.objects.filter(component=OuterRef("component")))
    return copies.annotate(
        status=Case(
            When(component__severity__gt=0, then=Value(Status.AFFECTED.value)),
            When(has_match | Q(component__is_matched=False), then=Value(Status.UNKNOWN.value)),
            When(is_covered, then=Value(Status.NONE_KNOWN.value)),
            default=Value(Status.NOT_COVERED.value),
        )
    )


def count_by_status(copies: Copies) -> dict[Status, int]:
    counts = dict(with_status(copies).order_by().values_list("status").annotate(Count("id")))
    return {status: counts.get(status, 0) for status in Status}


def ecosystems_among(copies: Copies) -> list[str]:
    used = Component.objects.filter(id__in=copies.values("component"))
    return list(used.values_list("ecosystem", flat=True).distinct())


def ecosystems_in_use() -> list[str]:
    """The same for all visible copies, without reading each of them."""
    has_copy = Exists(visible_copies().filter(component=OuterRef("pk")))
    return list(Component.objects.filter(has_copy).values_list("ecosystem", flat=True).distinct())


def ordered_ids(copies: Copies) -> QuerySet[ComponentCopy, int]:
    """The most severe come first, then the unknown. The copies of one component stay together."""
    is_unknown = Q(component__in=AdvisoryMatch.objects.filter(is_certain=False).values("component"))
    severity = ("-component__severity", Case(When(is_unknown, then=0), default=1))
    order = (*severity, "component__key", "component__ecosystem", "component__version")
    return copies.order_by(*order, "-is_installed", "id").values_list("id", flat=True)


def copies_of(ids: Iterable[int]) -> list[Copy]:
    """Load copies in the order of the ids, in a fixed number of queries."""
    if not (wanted := list(ids)):
        return []
    chosen = ComponentCopy.objects.filter(AnyId(F("id"), wanted)).select_related("component")
    rows = {row.pk: row for row in with_status(chosen)}
    records = load_records({row.observation_id for row in rows.values()})
    targets = closest_targets({row.host_id for row in rows.values()}, records)
    names = dict(
        Owner.objects.filter(id__in={t.owned_by_id for t in targets.values()}).values_list(
            "id", "name"
        )
    )
    owners = {row_id: names.get(target.owned_by_id or 0) for row_id, target in targets.items()}
    component_ids = sorted({row.component_id for row in rows.values()})
    flaws, matches = flaws_of(component_ids), _matches_of(component_ids)
    return [
        Copy(
            row,
            records[row.observation_id],
            owners.get(row.observation_id),
            Status(row.status),
            flaws[row.component_id],
            matches[row.component_id],
        )
        for row in (rows[i] for i in wanted if i in rows)
        if row.observation_id in records
    ]


def _matches_of(component_ids: list[int]) -> defaultdict[int, list[Match]]:
    rows = AdvisoryMatch.objects.filter(AnyId(F("component_id"), component_ids))
    matches = defaultdict(list)
    for component_id, *match in sorted(
        rows.values_list("component", "advisory__osv_id", "is_certain", "fixed_in")
    ):
        matches[component_id].append(Match._make(match))
    return matches


def all_copies(copies: Copies) -> Iterator[Copy]:
    """Yield every one of these copies, loading a batch at a time."""
    ids = list(ordered_ids(copies))
    for start in range(0, len(ids), _BATCH_SIZE):
        yield from copies_of(ids[start : start + _BATCH_SIZE])


def gaps_of(rows: Iterable[ComponentGap]) -> list[Gap]:
    causes = {row.observation_id: row.cause for row in rows}
    records = load_records(causes)
    return [Gap(records[row_id], cause) for row_id, cause in causes.items() if row_id in records]


def versions_of(ecosystem: str, name: str) -> list[Version]:
    """Total the copies of one package by version: the highest first, and the unorderable last."""
    named = components_named(tuple(name.split("*"))).filter(ecosystem=ecosystem)
    copies = visible_copies().filter(component__in=named)
    rows = list(
        with_status(copies)
        .values_list("component", "status")
        .annotate(
            installed=Count("id", filter=Q(is_installed=True)),
            declared=Count("id", filter=Q(is_installed=False)),
            hosts=Count("host", distinct=True),
        )
    )
    ids = sorted({row[0] for row in rows})
    components, flaws = Component.objects.filter(AnyId(F("id"), ids)).in_bulk(), flaws_of(ids)
    versions = [
        Version(components[key], Status(status), installed, declared, hosts, flaws[key])
        for key, status, installed, declared, hosts in rows
        if key in components
    ]
    return sorted(versions, key=_version_order, reverse=True)


def _version_order(version: Version) -> tuple[Any, ...]:
    component = version.component
    key = ECOSYSTEMS[component.ecosystem].sort_key(component.version)
    return (False, component.version) if key is None else (True, key, component.version)


def advisories_named(name: str) -> list[Advisory]:
    """Return the records of the flaw with this id or alias: its own first, and withdrawn last."""
    records = Advisory.objects.filter(id__in=advisory_ids_named((name.lower(),)))
    is_other = Case(When(osv_id__iexact=name, then=0), default=1)
    ordered = records.order_by(is_other, F("withdrawn").asc(nulls_first=True), "osv_id")
    return list(ordered.prefetch_related("packages")[:_MOST_RECORDS_OF_A_FLAW])
