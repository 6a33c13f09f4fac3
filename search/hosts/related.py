"""Find the hosts that share rare contents with a host."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from search.backends.database import matching_rows, sample_ids
from search.backends.loading import load_records
from search.db import dialect
from search.db.statements import Sql, sql
from search.hosts.summary import host_query
from search.models import Host
from search.query.budget import time_budget
from search.query.conditions import Attribute, InIds
from search.query.reader import Query, read_query
from search.values.hashes import EMPTY_SHA256
from search.values.record import Record

RARE_PLACES = 50
"""A content that is in more places than this says nothing about who owns them."""
MOST_HOSTS = 20
_FILES_SHOWN = 5
# An installer's own records are the same wherever the same library is installed.
_DISTINCTIVE = f"known:false -size:0 -sha256:{EMPTY_SHA256.hex()} -dir:(*.dist-info/ */conda-meta/)"


class RelatedHost(NamedTuple):
    host: Host
    score: float
    """Each shared content adds one, divided by the number of other hosts that have it."""
    shared: int
    records: list[Record]
    """That host's copies of the rarest shared contents."""


@dataclass(frozen=True)
class Related:
    hosts: list[RelatedHost]
    total: int
    examined: int
    is_sample: bool


def related_hosts(host: Host) -> Related:
    distinctive = read_query(_DISTINCTIVE)
    with time_budget():
        ids, scale = sample_ids(distinctive.narrowed([host_query(host).explicit]).condition)
        copies: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for row_id, file_id, host_id in _places(distinctive, _rare_files(ids)):
            if host_id != host.pk:
                copies[file_id].setdefault(host_id, row_id)
        links: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for others in copies.values():
            for host_id, row_id in others.items():
                links[host_id].append((len(others), row_id))
        scores = {other: sum(1 / count for count, _ in found) for other, found in links.items()}
        best = sorted(scores, key=lambda other: (-scores[other], other))[:MOST_HOSTS]
        shown = {other: [i for _, i in sorted(links[other])[:_FILES_SHOWN]] for other in best}
        records = load_records([row_id for row_ids in shown.values() for row_id in row_ids])
        hosts = Host.objects.in_bulk(best)
    related = [
        RelatedHost(
            hosts[h], scores[h], len(links[h]), [records[i] for i in shown[h] if i in records]
        )
        for h in best
        if h in hosts
    ]
    return Related(related, len(scores), len(ids), scale > 1)


def _rare_files(ids: list[int]) -> list[int]:
    """Return the files of these observations that are in a few other places too."""
    rows = sql(
        "SELECT DISTINCT o.file_id FROM search_observation o WHERE {} AND (SELECT count(*) FROM "
        "(SELECT 1 FROM search_observation p WHERE p.file_id = o.file_id LIMIT {}) places) "
        "BETWEEN 2 AND {}",
        dialect().indexed_id_in(Sql("o.id"), ids),
        RARE_PLACES + 1,
        RARE_PLACES,
    ).fetch()
    return [file_id for (file_id,) in rows]


def _places(distinctive: Query, file_ids: list[int]) -> list[tuple[int, ...]]:
    """Return the id, file and host of each distinctive observation of these files."""
    query = distinctive.narrowed([InIds(Attribute.FILE_ID, tuple(file_ids))])
    return matching_rows(query.condition, "o.id, o.file_id, o.host_id").fetch()
