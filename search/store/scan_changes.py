"""Record how a scan's files differ from those of the previous scan of its target."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import F

from search.db import dialect
from search.db.common import Row
from search.db.lookups import AnyId
from search.models import Scan, ScanChange, ScannedFile
from search.store.draft import ObservationDraft
from search.store.history import History
from search.values.record import Refusal, Status

Kind, State = ScanChange.Kind, ScannedFile.State

_TABLE = ScannedFile._meta.db_table


class _Seen(NamedTuple):
    """A row of `ScannedFile`."""

    id: int
    observation_id: int
    state: int


class ScanChangeRecorder:
    """Compares one batch. Create it before the merge, and `save` it after the batch."""

    def __init__(self, scan: Scan, histories: Iterable[History]) -> None:
        self._scan, self._series = scan, (scan.target_id, scan.start_key)
        self._before = [(history, _state(history.current)) for history in histories]
        rows = dialect().select(
            _TABLE,
            ["target_id", "start_key", *_Seen._fields],
            ["observation_id"],
            [(row.id,) for history, _ in self._before for row in history.rows],
        )
        self._seen = {row[3]: _Seen(*row[2:]) for row in rows if row[:2] == self._series}

    def save(self) -> None:
        found: list[Row] = []
        outdated: list[int] = []
        updated: list[Row] = []
        for history, indexed_state in self._before:
            if not (current := history.current):
                continue
            seen = next((self._seen[r.id] for r in history.rows if r.id in self._seen), None)
            state = _state(current)
            if seen and (seen.observation_id, seen.state) == (current.id, state):
                continue
            kinds = _kinds(seen, indexed_state, current)
            found += [(self._scan.pk, kind.value, current.id) for kind in kinds]
            outdated += [seen.id] if seen else []
            updated += [(*self._series, current.id, state.value)] if state else []
        if outdated:
            ScannedFile.objects.filter(AnyId(F("id"), outdated)).delete()
        # A file is stored as it is listed, and may be asked for only later in the scan.
        if refused := [row_id for _, kind, row_id in found if kind == Kind.REFUSED]:
            self._scan.differences.filter(AnyId(F("observation_id"), refused)).delete()
        dialect().insert(_TABLE, ["target_id", "start_key", "observation_id", "state"], updated)
        dialect().insert(ScanChange._meta.db_table, ["scan_id", "kind", "observation_id"], found)


def _state(row: ObservationDraft | None) -> ScannedFile.State | None:
    """Return a row's state, or None for a file that is gone or not in the index."""
    if row and row.refusal == Refusal.LISTED:
        return State.REFUSED
    if row and row.status == Status.PRESENT:
        return State.UNLISTED if row.value_of("is_unlisted") else State.LISTED
    return None


def _kinds(
    seen: _Seen | None, indexed_state: int | None, now: ObservationDraft
) -> list[ScanChange.Kind]:
    state = _state(now)
    if state is None:
        # An imported file can go before any scan has seen it.
        return [Kind.GONE] if seen or indexed_state in (State.LISTED, State.UNLISTED) else []
    was_refused = seen is not None and seen.state == State.REFUSED
    if state == State.REFUSED:
        return [] if was_refused else [Kind.REFUSED]
    if seen is None or was_refused:
        return [Kind.ADDED]
    kinds = {
        Kind.CHANGED: seen.observation_id != now.id,
        Kind.UNLISTED: state == State.UNLISTED != seen.state,
    }
    return [kind for kind, applies in kinds.items() if applies]
