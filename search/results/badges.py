"""Load the rules, lists and tags that apply to a page of records, in a fixed number of queries."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from search.backends.database import rules_matching
from search.db import dialect
from search.models import Finding, HashList, Rule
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
    digests = [(d,) for d in sorted({d for record in records for d in record.hashes if d})]
    hosts = [(host,) for host in sorted({record.url.host for record in records})]
    ids, select = [(record.id,) for record in records], dialect().select
    lists: defaultdict[bytes | None, set[HashList]] = defaultdict(set)
    tags: defaultdict[bytes | str | None, set[str]] = defaultdict(set)
    # The ORM would take longer to build these queries than the search took.
    with time_budget():
        exposures = _rules_of(records)
        copies = select(
            "search_componentcopy", ["observation_id"], ["observation_id"], sorted(set(ids))
        )
        components = Counter(row_id for (row_id,) in copies)
        if listed := select("search_listedhash", ["digest", "hash_list_id"], ["digest"], digests):
            by_id = HashList.objects.in_bulk({list_id for _, list_id in listed})
            for digest, list_id in listed:
                lists[digest].update(filter(None, [by_id.get(list_id)]))
        for column, keys in (("digest", digests), ("host_name", hosts)):
            for subject, tag in select("search_note", [column, "tag"], [column], keys):
                tags[subject].update(filter(None, [tag]))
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
    past = [record.id for record in records if record.status != Status.PRESENT]
    rules = rules_matching([record.id for record in records], are_present=not past)
    if past:
        ended = Finding.objects.filter(observation__in=past, state__in=ENDED).select_related("rule")
        for finding in ended:
            if finding.rule and finding.rule not in rules.setdefault(finding.observation_id, []):
                rules[finding.observation_id].append(finding.rule)
    return rules
