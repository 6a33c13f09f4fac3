"""The filters of the list of components, which its pages, API and command share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import django_filters
from django import forms
from django.db.models import F, QuerySet

from search.backends.database import filter_matching, matching_ids
from search.components import caveats, freshness
from search.components.services import (
    Copies,
    Gaps,
    Status,
    ecosystems_among,
    visible_copies,
    visible_gaps,
    with_status,
)
from search.db.lookups import AnyId
from search.ecosystems import ECOSYSTEMS
from search.models import AdvisoryMatch, Host, Target
from search.monitoring.ownership import NO_OWNER, closest_targets, find_owner
from search.query.budget import time_budget
from search.query.component_sets import advisory_ids_named, components_named
from search.query.conditions import AffectedComponents, Attribute, Condition, Equals, all_of
from search.query.errors import QueryError
from search.query.field_types.components import read_bounds
from search.query.reader import read_query
from search.values import InvalidValue
from search.values.hosts import canonical_host
from search.values.text import printable
from search.web.forms import first_error

Rows = QuerySet[Any]


class _IdFilter(django_filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def get_max_validator(self) -> None:
        return None


class FileFilters(django_filters.FilterSet):  # type: ignore[misc]
    """The filters that choose files. They apply to copies and to gaps alike."""

    q = django_filters.CharFilter(
        method="by_query", strip=False, label="Files", help_text="Any search query."
    )
    host = django_filters.CharFilter(method="by_host", label="Host", help_text="Its whole name.")
    observation = _IdFilter(
        widget=forms.HiddenInput, min_value=0, max_value=2**63 - 1, help_text="One file's id."
    )
    owner = django_filters.CharFilter(
        method="by_owner", label="Owner", help_text=f"The whole name, or {NO_OWNER}."
    )

    def by_query(self, rows: Rows, name: str, text: str) -> Rows:
        with time_budget():
            return filter_matching(rows, read_query(text).explicit) if text.strip() else rows

    def by_host(self, rows: Rows, name: str, text: str) -> Rows:
        return rows.filter(host__in=Host.objects.filter(name=_host_name(text)).values("id"))

    def by_owner(self, rows: Rows, name: str, text: str) -> Rows:
        owner = None if text == NO_OWNER else find_owner(text)
        targets = Target.objects.filter(owned_by=owner) if owner else Target.objects.all()
        near = rows.filter(host__name__in=targets.values("host_name"))
        files = dict(near.values_list("observation", "host").distinct())
        owners = {i: t.owned_by_id for i, t in closest_targets({*files.values()}, files).items()}
        if owner:
            return rows.filter(
                AnyId(F("observation_id"), [i for i in owners if owners[i] == owner.pk])
            )
        return rows.exclude(AnyId(F("observation_id"), [i for i in owners if owners[i]]))


class _ComponentFilters(django_filters.FilterSet):  # type: ignore[misc]
    left_out = 0
    """How many copies have a version that cannot be compared with the range."""

    ecosystem = django_filters.ChoiceFilter(
        "component__ecosystem",
        choices=[(name, each.title) for name, each in ECOSYSTEMS.items()],
        empty_label="Any",
        label="Ecosystem",
    )
    name = django_filters.CharFilter(
        method="by_name",
        max_length=500,
        label="Name",
        help_text="The whole name, in which * is any text. Maven's may lack the group.",
    )
    evidence = django_filters.ChoiceFilter(
        method="by_evidence",
        choices=[(word, word) for word in ("installed", "declared")],
        empty_label="Either",
        label="Installed or declared",
    )
    advisory = django_filters.CharFilter(
        method="by_advisory",
        max_length=200,
        widget=forms.HiddenInput,
        help_text="An id or an alias. Copies that it may affect are included.",
    )
    status = django_filters.ChoiceFilter(
        method="by_status", choices=Status.choices, widget=forms.HiddenInput
    )
    # Last, so that it counts only the copies that passed the others.
    version = django_filters.CharFilter(
        method="by_version",
        max_length=500,
        label="Version or range",
        help_text="A version, or a range such as >=1.26,<1.26.5.",
    )

    def by_name(self, copies: Copies, name: str, text: str) -> Copies:
        return copies.filter(component__in=components_named(tuple(text.split("*"))))

    def by_evidence(self, copies: Copies, name: str, word: str) -> Copies:
        return copies.filter(is_installed=word == "installed")

    def by_advisory(self, copies: Copies, name: str, text: str) -> Copies:
        matches = AdvisoryMatch.objects.filter(advisory__in=advisory_ids_named((text.lower(),)))
        return copies.filter(component__in=matches.values("component"))

    def by_status(self, copies: Copies, name: str, status: str) -> Rows:
        return with_status(copies).filter(status=status)

    def by_version(self, copies: Copies, name: str, text: str) -> Copies:
        try:
            bounds = read_bounds(text if text[0] in "<>=!@" else f"=={text}")
        except InvalidValue:
            advice = "Give a version, or a range such as >=1.26,<1.26.5."
            raise QueryError("Bad version", advice=advice) from None
        ids, self.left_out = caveats.split_by_range(copies, bounds)
        return copies.filter(AnyId(F("component_id"), ids))


class CopyFilters(_ComponentFilters, FileFilters):
    """All the filters, as the form and the API's schema show them."""


@dataclass(frozen=True)
class Selection:
    """The copies that pass some filters, and what is needed to say how complete they are."""

    copies: Copies
    gaps: Gaps
    """The chosen files that may hold components which are not known."""
    notes: list[str]
    """What the filters and the advisories cannot tell."""

    @cached_property
    def gap_count(self) -> int:
        return self.gaps.count()

    def warnings(self) -> list[str]:
        return [*self.notes, *caveats.about_gaps(self.gap_count)]


def select(parameters: Mapping[str, Any]) -> Selection:
    """Apply the filters to what is not suppressed. Raises `QueryError`."""
    in_files = _applied(FileFilters, parameters, visible_copies()).qs
    filters = _applied(_ComponentFilters, parameters, in_files)
    copies, chosen = filters.qs, filters.form.cleaned_data
    query = read_query(parameters.get("q") or "")
    ecosystems = [chosen["ecosystem"]] if chosen["ecosystem"] else ecosystems_among(in_files)
    notes = [query.note(), *caveats.about_terms(query.explicit)]
    if not any(isinstance(t, AffectedComponents) for t in caveats.terms_in(query.explicit)):
        notes += freshness.warnings(ecosystems)
    if not (ecosystems or caveats.terms_in(query.explicit)):
        notes.append(_why_empty(query.explicit, (parameters.get("host") or "").strip()))
    if chosen["advisory"]:
        notes += map(printable, caveats.about_advisory((chosen["advisory"].lower(),)))
    notes += caveats.about_range(filters.left_out)
    gaps = find_gaps(gap_parameters(parameters))
    return Selection(copies, gaps, list(dict.fromkeys(filter(None, notes))))


def gap_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the filters of the gaps that bear on a list of copies."""
    kept = {name: value for name in FileFilters.base_filters if (value := parameters.get(name))}
    # A file whose components are not known cannot match a term about components.
    if caveats.terms_in(read_query(kept.get("q", "")).explicit):
        del kept["q"]
    return kept


def find_gaps(parameters: Mapping[str, Any]) -> Gaps:
    gaps: Gaps = _applied(FileFilters, parameters, visible_gaps()).qs
    return gaps.order_by("host", "observation")


def _applied(filterset: Any, parameters: Mapping[str, Any], rows: Rows) -> Any:
    filters = filterset({name: parameters.get(name) for name in filterset.base_filters}, rows)
    if not filters.is_valid():
        raise QueryError(first_error(filters.form).removesuffix("."))
    return filters


def _why_empty(files: Condition, host: str) -> str:
    if host:
        files = all_of([files, Equals(Attribute.HOST, _host_name(host))])
    with time_budget():
        return "No file in the index matches." if matching_ids(files, 1) == [] else ""


def _host_name(text: str) -> str:
    try:
        return canonical_host(text)
    except InvalidValue as error:
        raise QueryError(f"Bad host: {error}".rstrip(".?")) from None
