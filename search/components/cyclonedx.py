"""Write copies of components as a CycloneDX 1.6 bill of materials, a line at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any
from uuid import uuid4

from filesearch import __version__
from search.components.flaws import Flaw
from search.components.services import Copy, purl_of
from search.models import Component
from search.output import to_json
from search.values.times import format_iso, now

Json = dict[str, Any]
_Affected = list[tuple[Component, str]]
"""Components, each with the version that fixes it."""

_INCOMPLETENESS = (
    "It lists only what the manifests and archives in the index name, so a server may have more. "
    "A component with no vulnerability here is not known to be safe."
)


def cyclonedx_lines(
    copies: Iterable[Copy], warnings: Sequence[str], has_gaps: bool
) -> Iterator[str]:
    """The copies of one component must come together. Each becomes one of its occurrences."""
    flaws: dict[Flaw, _Affected] = defaultdict(list)
    yield to_json(_heading(warnings, has_gaps)).removesuffix("}") + ',"components":[\n'
    for number, (component, group) in enumerate(groupby(copies, lambda copy: copy.component)):
        first = next(group)
        for flaw in first.flaws:
            flaws[flaw._replace(fixed_in="")].append((component, flaw.fixed_in))
        yield "," * bool(number) + to_json(_component(component, chain([first], group))) + "\n"
    yield '],"vulnerabilities":[\n'
    for number, (flaw, affected) in enumerate(flaws.items()):
        yield "," * bool(number) + to_json(_vulnerability(flaw, affected)) + "\n"
    yield "]}\n"


def _heading(warnings: Sequence[str], has_gaps: bool) -> Json:
    tool = {"type": "application", "name": "File Search Engine", "version": __version__}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": format_iso(now()),
            "lifecycles": [{"phase": "discovery"}],
            "tools": {"components": [tool]},
            "properties": _properties("scope", [_INCOMPLETENESS])
            + _properties("warning", warnings),
        },
        "compositions": [{"aggregate": "incomplete" if has_gaps else "unknown"}],
    }


def _properties(name: str, values: Iterable[str]) -> list[Json]:
    return [{"name": f"filesearch:{name}", "value": value} for value in values]


def _reference(component: Component) -> str:
    return f"{component.ecosystem}:{component.key}@{component.version}"


def _component(component: Component, copies: Iterable[Copy]) -> Json:
    occurrences, statuses, evidence = [], set(), set()
    for copy in copies:
        context = copy.evidence + (f", in {copy.row.member}" if copy.row.member else "")
        occurrences.append({"location": str(copy.record.url), "additionalContext": context})
        statuses.add(copy.status.value)
        evidence.add(copy.evidence)
    group, _, name = component.name.rpartition(":" if component.ecosystem == "maven" else "/")
    written = {
        "type": "library",
        "bom-ref": _reference(component),
        "group": name and group,
        "name": name or component.name,
        "version": component.version,
        "purl": purl_of(component),
        "properties": _properties("evidence", sorted(evidence))
        + _properties("status", sorted(statuses)),
        "evidence": {"occurrences": occurrences},
    }
    return {key: value for key, value in written.items() if value}


def _vulnerability(flaw: Flaw, affected: _Affected) -> Json:
    status = "affected" if flaw.is_certain else "unknown"
    fixes = (f"Upgrade {component} to {fix}." for component, fix in affected if fix)
    written = {
        "id": flaw.id,
        "references": [
            {"id": alias, "source": {"name": alias.partition("-")[0]}}
            for alias in flaw.as_dict()["aliases"]
        ],
        "description": flaw.summary,
        "ratings": [{"severity": flaw.severity_word if flaw.severity else "unknown"}],
        "recommendation": " ".join(fixes),
        "analysis": not flaw.is_certain
        and {"state": "in_triage", "detail": "Whether it applies could not be decided."},
        "affects": [
            {"ref": _reference(each), "versions": [{"version": each.version, "status": status}]}
            for each, _ in affected
        ],
    }
    return {key: value for key, value in written.items() if value}
