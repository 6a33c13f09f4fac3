"""Look up many hashes at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from search.backends.database import matching_rows
from search.backends.loading import load_urls
from search.db import dialect
from search.db.common import Row
from search.lookups.hash_text import Input
from search.models import File, Observation
from search.query.budget import time_budget
from search.query.conditions import Attribute, InIds
from search.values.hashes import HEX_LENGTHS, kind_of_hash
from search.values.record import STATUS_WORDS, Status
from search.values.text import printable
from search.values.times import format_iso

PLACES_SHOWN = 5
_HASHES_AT_A_TIME = 4000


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


class Answer(NamedTuple):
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
    hits: dict[_HashOwners | None, Hit] = {}
    for start in range(0, len(inputs), _HASHES_AT_A_TIME):
        batch = inputs[start : start + _HASHES_AT_A_TIME]
        texts = [given.text.strip() for given in batch]
        kinds = list(map(kind_of_hash, texts))
        digests = [bytes.fromhex(t) if kind else b"" for t, kind in zip(texts, kinds, strict=True)]
        with time_budget():
            files = _ids_by_digest(File, "", digests)
            rows = _ids_by_digest(Observation, "own_", digests)
            owners = {d: _HashOwners(files.get(d, ()), rows.get(d, ())) for d in [*files, *rows]}
            hits.update(_hits({each for each in owners.values() if each not in hits}).items())
        yield from map(Answer, batch, kinds, map(hits.get, map(owners.get, digests)))


def _hits(wanted: set[_HashOwners]) -> dict[_HashOwners, Hit]:
    by_file = _observations_by(Attribute.FILE_ID, {i for each in wanted for i in each.file_ids})
    by_row = _observations_by(Attribute.ID, {i for each in wanted for i in each.row_ids})
    observations = {}
    for each in wanted:
        parts = [*map(by_file.__getitem__, each.file_ids), *map(by_row.__getitem__, each.row_ids)]
        if rows := set(chain(*parts)) if parts[1:] else parts[0]:
            observations[each] = sorted(rows, reverse=True)
    urls = load_urls({row[3] for rows in observations.values() for row in rows[:PLACES_SHOWN]})
    return {each: _hit(rows, urls) for each, rows in observations.items()}


def _hit(rows: list[Row], urls: dict[int, str]) -> Hit:
    is_present, last_seen, first_seen, *_ = zip(*rows, strict=True)
    places = [
        Place(urls[row_id], STATUS_WORDS[status], first, last)
        for _, last, first, row_id, status, _ in rows[:PLACES_SHOWN]
        if row_id in urls
    ]
    return Hit(len(rows), sum(is_present), min(first_seen), max(last_seen), places)


def _observations_by(key: Attribute, ids: set[int]) -> defaultdict[int, list[Row]]:
    """Map each id to its observations: (is present, last seen, first seen, id, status, holder)."""
    is_present = f"o.status = {Status.PRESENT:d} AS is_present"
    columns = f"{is_present}, o.last_seen, o.first_seen, o.id, o.status, o.{key} AS holder"
    found = defaultdict(list)
    for row in matching_rows(InIds(key, tuple(sorted(ids))), columns).fetch() if ids else ():
        found[row[5]].append(row)
    return found


def _has_any(column: str) -> bool:
    rows = Observation.objects.filter(**{f"{column}__isnull": False}).order_by(column)
    return bool(rows.values("id")[:1])


def _ids_by_digest(
    model: type[File | Observation], prefix: str, digests: list[bytes]
) -> dict[bytes, tuple[int, ...]]:
    owners: dict[bytes, tuple[int, ...]] = {}
    for kind, length in HEX_LENGTHS.items():
        # Usually no observation has a hash of its own.
        if hasattr(model, column := prefix + kind) and (not prefix or _has_any(column)):
            keys = [(digest,) for digest in sorted(set(digests)) if len(digest) == length // 2]
            for row_id, digest in dialect().select(
                model._meta.db_table, ["id", column], [column], keys
            ):
                owners[digest] = (*owners.get(digest, ()), row_id)
    return owners
