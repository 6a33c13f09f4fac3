"""Say why a file is raised. Pages, reports, messages and exports share these words."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from search.models import Finding, Rule
from search.models.findings import ENDED
from search.query.rules import raised_findings
from search.results.grounds import grounds_of
from search.values.inspection import PARTIAL, Evidence
from search.values.record import Record

Basis = Finding.Basis

FEW = 3
"""How many pieces of evidence are shown where space is short."""
_MEMBER_CHARACTERS = 120
_BY_BASIS: dict[int, str] = {
    Basis.HAND: "Raised by hand",
    Basis.UNSEEN: "Raised for its earlier content, as this has not been inspected in full",
    Basis.COMPONENT: "An advisory affects a component in it",
    Basis.CONTENT: "Raised because its rule once matched this content",
}


class Why(NamedTuple):
    evidence: list[Evidence]
    """All of it, starting with what bears on the rule."""
    note: str
    """What raised the file, if no evidence did, and how far it was inspected, if that matters."""
    is_partial: bool
    note_is_first: bool

    @property
    def first(self) -> list[Evidence]:
        return [each._replace(member=_shortened(each.member)) for each in self.evidence[:FEW]]

    @property
    def more(self) -> int:
        return len(self.evidence[FEW:])

    def lines(self) -> list[str]:
        """Return the short form. It holds text from outside, which each output must make safe."""
        found = [*map(str, self.first), *[f"and {self.more:,} more"] * bool(self.more)]
        return list(
            filter(None, [self.note, *found] if self.note_is_first else [*found, self.note])
        )

    def __str__(self) -> str:
        return "; ".join(self.lines())


def why_of(record: Record, rules: Sequence[Rule], basis: int = Basis.RULE) -> Why:
    """Explain a file under some rules, of which the first counts most. This makes no query."""
    grounds = [grounds_of(rule.query) for rule in rules]

    def rank(evidence: Evidence) -> int:
        return next((n for n, each in enumerate(grounds) if each.rest_on(evidence)), len(grounds))

    evidence = sorted(record.evidence, key=rank)
    is_explained = bool(grounds and evidence) and rank(evidence[0]) == 0
    cause = ""
    if basis == Basis.HAND or (grounds and not is_explained):
        cause = _BY_BASIS.get(basis) or ("Raised by its name" if grounds[0].uses_name else "")
    is_partial = record.how_inspected == PARTIAL
    extent = extent_of(record) if is_partial or (cause and basis != Basis.COMPONENT) else ""
    note = "; ".join(filter(None, [cause, extent])) if cause else extent[:1].upper() + extent[1:]
    return Why(evidence, note, is_partial, note_is_first=bool(cause))


def why_of_finding(finding: Finding, record: Record) -> Why:
    if component := finding.component:
        verb = "was" if finding.state in ENDED or finding.is_closed_by_rule else "is"
        return Why([], _affected(component, verb), is_partial=False, note_is_first=True)
    return why_of(record, [finding.rule] if finding.rule else [], finding.basis)


def _affected(component: dict[str, Any], verb: str) -> str:
    ids = [flaw["id"] for flaw in component["advisories"]]
    place = f", in {_shortened(component['member'])}," if component["member"] else ""
    more = f" and {len(ids) - FEW:,} more" if ids[FEW:] else ""
    fix = f"; fixed in {component['fixed_in']}" if component["fixed_in"] else ""
    subject = f"{component['name']} {component['version']}{place}"
    return f"{subject} {verb} affected by {', '.join(ids[:FEW])}{more}{fix}"


def explain(records: Sequence[Record], rules: Mapping[int, Sequence[Rule]]) -> list[Why]:
    """Explain files, given the rules that report each, by its id. This makes at most one query."""
    worst_first = {
        row_id: sorted(some, key=lambda rule: -rule.severity) for row_id, some in rules.items()
    }
    bases = {}
    if reported := [record.id for record in records if rules.get(record.id)]:
        raised = raised_findings().filter(observation__in=reported)
        bases = {row[:2]: row[2] for row in raised.values_list("observation", "rule", "basis")}
    reasons = []
    for record in records:
        some = worst_first.get(record.id, [])
        basis = bases.get((record.id, some[0].pk), Basis.RULE) if some else Basis.RULE
        reasons.append(why_of(record, some, basis))
    return reasons


def extent_of(record: Record) -> str:
    """Say how far a file was inspected. Only one that was judged is said to hold nothing."""
    if not record.how_inspected:
        return "not inspected"
    if record.how_inspected == PARTIAL:
        return f"inspected in part: {record.inspection_gap or 'the cause was not recorded'}"
    if not record.is_judged:
        return "inspected, but its kind was not recognised"
    return "inspected in full" + ("" if record.evidence else ": no secret or data was found")


def evidence_as_dict(evidence: Evidence) -> dict[str, Any]:
    fingerprint = evidence.fingerprint.hex() if evidence.fingerprint else None
    return evidence.as_dict() | {"title": evidence.title, "fingerprint": fingerprint}


def _shortened(member: str | None) -> str | None:
    """Keep the end of a long path, which has the file's name."""
    is_long = member and len(member) > _MEMBER_CHARACTERS
    return f"…{member[1 - _MEMBER_CHARACTERS :]}" if member and is_long else member
