"""Load the rules, lists and tags that apply to a page of records, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Q

from search.backends.database import rules_matching
from search.models import ComponentCopy, Finding, HashList, ListedHash, Note, Rule
from search.models.findings import ENDED
from search.query.budget import time_budget
from search.values.record import Record, Status


class Badges(NamedTuple):
    exposures: Sequence[Rule] = ()
    lists: Sequence[HashList] = ()
    tags: Sequence[str] = ()
    components: int = 0
    """How many copies of components the file holds or declares."""


def badges_of(records: Sequence[Record]) -> list[Badges]:
    if not records:
        return []
    digests = {digest for record in records for digest in record.hashes if digest}
    hosts = {record.url.host for record in records}
    lists: defaultdict[bytes | None, set[HashList]] = defaultdict(set)
    tags: defaultdict[bytes | str | None, set[str]] = defaultdict(set)
    with time_budget():
        exposures = _rules_of(records)
        copies = ComponentCopy.objects.filter(observation__in=[record.id for record in records])
        components = dict(copies.values_list("observation").annotate(Count("id")))
        for listed in ListedHash.objects.filter(digest__in=digests).select_related("hash_list"):
            lists[bytes(listed.digest)].add(listed.hash_list)
        notes = Note.objects.filter(Q(digest__in=digests) | Q(host_name__in=hosts)).exclude(tag="")
        for host, digest, tag in notes.values_list("host_name", "digest", "tag"):
            tags[host or bytes(digest or b"")].add(tag)
    return [
        Badges(
            exposures.get(record.id, ()),
            sorted({found for digest in record.hashes for found in lists[digest]}, key=str),
            sorted({tag for subject in (record.url.host, *record.hashes) for tag in tags[subject]}),
            components.get(record.id, 0),
        )
        for record in records
    ]


def _rules_of(records: Sequence[Record]) -> dict[int, list[Rule]]:
    """A file that is gone also keeps the rules of its findings, however those have changed."""
    rules = rules_matching([record.id for record in records])
    if past := [record.id for record in records if record.status != Status.PRESENT]:
        ended = Finding.objects.filter(observation__in=past, state__in=ENDED).select_related("rule")
        for finding in ended:
            if finding.rule and finding.rule not in rules.setdefault(finding.observation_id, []):
                rules[finding.observation_id].append(finding.rule)
    return rules
