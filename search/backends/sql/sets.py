"""Subqueries for the members of hash lists, tags, findings and components."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Length

from search.backends.catalogue import archives_of
from search.db.lookups import Like
from search.db.statements import Sql, from_queryset, sql
from search.models import Finding, HashList, ListedHash, Note, PackageMember
from search.models.findings import State
from search.query.component_sets import copies_in
from search.query.conditions import (
    AffectedComponents,
    AlteredFrom,
    Attribute,
    DecidedFindings,
    InSet,
    ListedHashes,
    NamedComponents,
    OpenFindings,
    RaisedFindings,
    TaggedSubjects,
)
from search.query.rules import decided_findings, raised_findings
from search.values.hashes import HEX_LENGTHS


def is_open_finding(rule_ids: Collection[int]) -> Sql:
    """Test a finding called `f`, as `OpenFindings` does."""
    listed = ", ".join(f"{rule_id:d}" for rule_id in rule_ids)
    return Sql(f"f.rule_id IN ({listed}) AND f.state = '{State.OPEN}'")


def members_of(test: InSet) -> Sql:
    rows: QuerySet[Any, Any]
    match test.source:
        case OpenFindings(rule_ids):
            return sql(
                "SELECT f.observation_id FROM search_finding f WHERE {}", is_open_finding(rule_ids)
            )
        case DecidedFindings(rule_id):
            # One file may hold several affected components, each with its own finding.
            beside = Finding.objects.filter(observation=OuterRef("observation"), state=State.OPEN)
            has_open = Q(basis=Finding.Basis.COMPONENT) & Exists(beside.filter(rule=rule_id))
            decided = decided_findings().filter(rule=rule_id).exclude(has_open)
            return from_queryset(decided.values("observation_id"))
        case NamedComponents() | AffectedComponents():
            return from_queryset(copies_in(test.source).values("observation_id"))
        case AlteredFrom(shipped):
            members = PackageMember.objects.filter(package_file__in=archives_of(shipped))
            return from_queryset(members.values("id"))
        case RaisedFindings(rule_id):
            return from_queryset(raised_findings().filter(rule=rule_id).values("observation_id"))
        case ListedHashes(parts, is_malicious):
            lists = HashList.objects.filter(Like(F("name"), parts))
            lists = lists.filter(is_malicious=True) if is_malicious else lists
            rows = ListedHash.objects.filter(hash_list__in=lists.order_by())
        case TaggedSubjects(parts):
            rows = Note.objects.filter(Like(F("tag"), parts), ~Q(tag=""))
            if test.attribute == Attribute.HOST:
                return from_queryset(rows.filter(host_name__isnull=False).values("host_name"))
    length = HEX_LENGTHS[test.attribute.removeprefix("own_")] // 2
    return from_queryset(rows.alias(bytes=Length("digest")).filter(bytes=length).values("digest"))
