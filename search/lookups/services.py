"""Look up many hashes at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from search.backends.database import matching_rows
from search.backends.loading import load_records
from search.db import dialect
from search.db.common import Row
from search.lookups.hash_text import Input
from search.models import File, Observation
from search.query.budget import time_budget
from search.query.conditions import Attribute, InIds
from search.values.hashes import HEX_LENGTHS, kind_of_hash
from search.values.record import Record, Status
from search.values.text import printable
from search.values.times import format_iso

PLACES_SHOWN = 5
_HASHES_AT_A_TIME = 1000


class Place(NamedTuple):
    url: str
    status: str
    first_seen: int
    last_seen: int


class Hit(NamedTuple):
    seen: int
    """How many observations have the hash, past ones included."""
    present: int
    first_seen: int
    last_seen: int
    places: list[Place]
    """The first few places: present ones first, and then the most recently seen."""


@dataclass(frozen=True, slots=True)
class Answer:
    given: Input
    kind: str | None
    hit: Hit | None

    @property
    def result(self) -> str:
        return "hit" if self.hit else "miss" if self.kind else "invalid"

    def as_dict(self) -> dict[str, Any]:
        hit = self.hit
        return {
            "input": self.given.text,
            "result": self.result,
            "kind": self.kind,
            "count": hit.seen if hit else 0,
            "present": hit.present if hit else 0,
            "first_seen": format_iso(hit.first_seen) if hit else None,
            "last_seen": format_iso(hit.last_seen) if hit else None,
            "places": [
                {
                    "url": url,
                    "status": status,
                    "first_seen": format_iso(a),
                    "last_seen": format_iso(b),
                }
                for url, status, a, b in (hit.places if hit else ())
            ],
        }

    def error_message(self) -> str:
        text = printable(self.given.text[:80])
        return f'line {self.given.line}: "{text}" is not a whole hash by MD5, SHA1 or SHA256'


class _HashOwners(NamedTuple):
    """The files that have one hash, and the observations that have it as their own."""

    file_ids: tuple[int, ...]
    row_ids: tuple[int, ...]


def look_up(inputs: Sequence[Input]) -> Iterator[Answer]:
    """Yield an answer for each input, in order. The time budget applies to each batch."""
    # A content can be in thousands of places, and be asked for by each of its hashes.
    hits: dict[_HashOwners, Hit] = {}
    for start in range(0, len(inputs), _HASHES_AT_A_TIME):
        batch = inputs[start : start + _HASHES_AT_A_TIME]
        texts = [given.text.strip() for given in batch]
        kinds = list(map(kind_of_hash, texts))
        digests = [bytes.fromhex(t) if kind else b"" for t, kind in zip(texts, kinds, strict=True)]
        with time_budget():
            files, rows = (
                _ids_by_digest(File, "", digests),
                _ids_by_digest(Observation, "own_", digests),
            )
            owners = [_HashOwners(files.get(d, ()), rows.get(d, ())) for d in digests]
            hits |= _hits({each for each in owners if any(each) and each not in hits})
        yield from map(Answer, batch, kinds, map(hits.get, owners))


def _hits(wanted: set[_HashOwners]) -> dict[_HashOwners, Hit]:
    by_file = _observations_by(Attribute.FILE_ID, {i for each in wanted for i in each.file_ids})
    by_row = _observations_by(Attribute.ID, {i for each in wanted for i in each.row_ids})
    observations = {
        each: sorted(
            {
                *chain(
                    *map(by_file.__getitem__, each.file_ids), *map(by_row.__getitem__, each.row_ids)
                )
            },
            reverse=True,
        )
        for each in wanted
    }
    records = load_records(
        {row[-1] for rows in observations.values() for row in rows[:PLACES_SHOWN]}
    )
    return {
        each: Hit(
            len(rows),
            sum(map(itemgetter(0), rows)),
            min(map(itemgetter(2), rows)),
            max(map(itemgetter(1), rows)),
            [_place(records[row[-1]]) for row in rows[:PLACES_SHOWN] if row[-1] in records],
        )
        for each, rows in observations.items()
        if rows
    }


def _observations_by(key: Attribute, ids: set[int]) -> defaultdict[int, list[Row]]:
    """Map each id to its observations, as (is present, last seen, first seen, id)."""
    is_present = f"o.status = {Status.PRESENT:d} AS is_present"
    columns = f"o.{key} AS holder, {is_present}, o.last_seen, o.first_seen, o.id"
    found = defaultdict(list)
    for row in matching_rows(InIds(key, tuple(sorted(ids))), columns).fetch() if ids else ():
        found[row[0]].append(row[1:])
    return found


def _ids_by_digest(
    model: type[File | Observation], prefix: str, digests: list[bytes]
) -> dict[bytes, tuple[int, ...]]:
    owners: dict[bytes, tuple[int, ...]] = {}
    for kind, length in HEX_LENGTHS.items():
        if hasattr(model, column := prefix + kind):
            keys = [(digest,) for digest in sorted(set(digests)) if len(digest) == length // 2]
            for row_id, digest in dialect().select(
                model._meta.db_table, ["id", column], [column], keys
            ):
                owners[digest] = (*owners.get(digest, ()), row_id)
    return owners


def _place(record: Record) -> Place:
    return Place(str(record.url), record.status.word, record.first_seen, record.last_seen)
