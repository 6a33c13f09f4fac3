"""Subqueries for the members of hash lists, tags and accepted findings."""

from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Length

from search.db.lookups import Like
from search.db.statements import Sql, from_queryset
from search.models import HashList, ListedHash, Note
from search.query.conditions import (
    Attribute,
    DecidedFindings,
    InSet,
    ListedHashes,
    RaisedFindings,
    TaggedSubjects,
)
from search.query.rules import decided_findings, raised_findings
from search.values.hashes import HEX_LENGTHS


def members_of(test: InSet) -> Sql:
    rows: QuerySet[Any, Any]
    match test.source:
        case DecidedFindings(rule_id):
            return from_queryset(decided_findings().filter(rule=rule_id).values("observation_id"))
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
