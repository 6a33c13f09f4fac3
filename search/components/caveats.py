"""Why an answer about components may be shorter than the truth, so that none reads as "safe"."""

from collections.abc import Iterable, Iterator

from django.db.models import Count

from search.components import freshness
from search.components.services import Copies, ecosystems_in_use, visible_copies, visible_gaps
from search.ecosystems import BY_OSV_NAME
from search.models import Advisory
from search.query.component_sets import advisory_ids_named, components_named, copies_in, is_within
from search.query.conditions import (
    AffectedComponents,
    All,
    AnyOf,
    Condition,
    InSet,
    NamedComponents,
    Not,
    Term,
)
from search.values.text import counted

# They are also sent in a header, which proxies keep short.
_MOST_TERMS_EXPLAINED, _LONGEST_NAME = 5, 80


def about_query(condition: Condition) -> list[str]:
    """Return the notices of a search. With no term about components, this makes no query."""
    if not terms_in(condition):
        return []
    return [*about_terms(condition), *about_gaps(visible_gaps().count(), " in the index")]


def terms_in(condition: Condition) -> list[NamedComponents | AffectedComponents]:
    return list(dict.fromkeys(_component_terms(condition)))


def about_terms(condition: Condition) -> list[str]:
    if not (terms := terms_in(condition)):
        return []
    copies, sentences = visible_copies(), list[str]()
    ecosystems = ecosystems_in_use()
    if not ecosystems:
        sentences.append("No component is known in any file of the index.")
    if any(isinstance(term, AffectedComponents) for term in terms):
        sentences += freshness.warnings(ecosystems or [e.name for e in BY_OSV_NAME.values()])
    of_terms = [sentence for term in terms for sentence in _about_term(term, copies)]
    sentences += of_terms[:_MOST_TERMS_EXPLAINED]
    if more := of_terms[_MOST_TERMS_EXPLAINED:]:
        sentences.append(f"There are {len(more):,} more such warnings.")
    return list(dict.fromkeys(sentences))


def about_gaps(count: int, where: str = "") -> list[str]:
    files = f"{counted(count, 'file')}{where} may hold components that are not known."
    return [f"{files} The Components page lists the causes."] * bool(count)


def about_advisory(parts: tuple[str, ...]) -> Iterator[str]:
    records = Advisory.objects.filter(id__in=advisory_ids_named(parts))
    name = "*".join(parts).upper()[:_LONGEST_NAME]
    if not records.filter(withdrawn=None).exists():
        yield (
            f"{name} has been withdrawn, so it affects nothing."
            if records.exists()
            else f"No advisory {name} is loaded, so nothing is known of what it affects."
        )


def about_range(left_out: int, name: str = "") -> list[str]:
    copies = counted(left_out, "copy", "copies") + (f" of {name}" if name else "")
    sentence = f"The range leaves out {copies} whose version cannot be ordered."
    return [sentence] if left_out else []


def split_by_range(copies: Copies, bounds: Iterable[tuple[str, str]]) -> tuple[list[int], int]:
    """Return the ids of the components in a range, and how many copies may or may not be in it."""
    rows = copies.order_by().values_list("component", "component__ecosystem", "component__version")
    answers = [
        (key, is_within(ecosystem, version, bounds), count)
        for key, ecosystem, version, count in rows.annotate(Count("id"))
    ]
    within = [key for key, answer, _ in answers if answer]
    return within, sum(count for _, answer, count in answers if answer is None)


def _about_term(term: NamedComponents | AffectedComponents, visible: Copies) -> Iterator[str]:
    if isinstance(term, NamedComponents):
        if term.bounds:
            named = visible.filter(
                component__in=components_named(term.parts), is_installed=term.is_installed
            )
            name = "*".join(term.parts)[:_LONGEST_NAME]
            yield from about_range(split_by_range(named, term.bounds)[1], name)
        return
    if any(term.parts):
        yield from about_advisory(term.parts)
    if term.is_certain:
        uncertain = copies_in(AffectedComponents(term.parts, term.is_installed, is_certain=False))
        if count := (visible & uncertain).exclude(id__in=copies_in(term)).count():
            yield (
                f"{counted(count, 'copy', 'copies')} in the index may or may not be affected: "
                f"search for {'vuln' if term.is_installed else 'declared_vuln'}:unknown."
            )


def _component_terms(condition: Condition) -> Iterator[NamedComponents | AffectedComponents]:
    match condition:
        case Term(condition=member) | Not(member):
            yield from _component_terms(member)
        case All(members) | AnyOf(members):
            for member in members:
                yield from _component_terms(member)
        case InSet(source=NamedComponents() | AffectedComponents() as term):
            yield term
