"""The merge rules: how a new sighting changes what is known of one URL. No SQL here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from search.store.contents import Content, Contents
from search.values.hashes import Hashes
from search.values.record import Status


@dataclass(slots=True, eq=False)
class Sighting:
    """An observation in memory: a stored row, or a record on its way to being one."""

    content: Content | None
    media_type_id: int | None
    media_type_is_detected: bool
    size: int | None
    size_is_exact: bool
    modified: int | None
    modified_is_exact: bool
    first_seen: int
    status: int
    is_sample: bool
    last_seen: int
    id: int | None = None
    is_dated: bool = True

    @property
    def hashes(self) -> Hashes:
        return self.content.survivor().hashes if self.content else Hashes()

    def state(self) -> tuple[Any, ...]:
        """All that counts as a change, which is everything but `last_seen`."""
        return (
            self.media_type_id,
            self.media_type_is_detected,
            self.size,
            self.size_is_exact,
            self.modified,
            self.modified_is_exact,
            self.first_seen,
            self.status,
            self.is_sample,
        )

    def differs_from(self, other: "Sighting") -> bool:
        sizes = {s.size for s in (self, other) if s.size is not None and s.size_is_exact}
        return len(sizes) > 1 or self.hashes.contradicts(other.hashes)

    def seconds_from(self, other: "Sighting") -> int:
        return max(0, self.first_seen - other.last_seen, other.first_seen - self.last_seen)


class History:
    """The rows of one URL, in the order in which they were made."""

    def __init__(self, rows: list[Sighting], contents: Contents) -> None:
        self.rows = rows
        self._contents = contents

    @property
    def current(self) -> Sighting | None:
        return next((row for row in self.rows if row.status != Status.REPLACED), None)

    def add(self, new: Sighting) -> None:
        current = self.current
        if new.status == Status.REPLACED:
            self._add_replaced(new, current)
        elif any(new.last_seen < row.last_seen for row in ([current] if current else self.rows)):
            self._add_older(new)
        elif current is None:
            self.rows.append(new)
        elif current.differs_from(new):
            current.status = Status.REPLACED
            self.rows.append(new)
        else:
            current.status = new.status
            self._absorb(current, new)

    def _add_older(self, new: Sighting) -> None:
        alike = [row for row in self.rows if not row.differs_from(new)]
        if alike:
            # After A, B, A it belongs to whichever A is nearer in time.
            self._absorb(min(reversed(alike), key=new.seconds_from), new)
        else:
            new.status = Status.REPLACED
            self.rows.append(new)

    def _add_replaced(self, new: Sighting, current: Sighting | None) -> None:
        """A record that says it is history, as an export's do, joins only a row it overlaps."""
        past = [row for row in self.rows if row is not current]
        for row in past:
            if not row.differs_from(new) and not (new.is_dated and row.seconds_from(new)):
                self._absorb(row, new)
                return
        if (
            current
            and not current.differs_from(new)
            and not (new.is_dated and current.seconds_from(new))
            # With other content seen since, it is an earlier stay of the same file.
            and all(row.last_seen < new.last_seen for row in past)
        ):
            if new.last_seen >= current.last_seen:
                current.status = Status.REPLACED
            self._absorb(current, new)
        else:
            self.rows.append(new)

    def may_be_repeating(self, new: Sighting) -> bool:
        """Whether earlier content is back with no time to prove that it really came back.

        A source that lists A and then B for one URL looks like that when it is imported again.
        """
        current = self.current
        return (
            current is not None
            and new.status != Status.REPLACED
            and (not new.is_dated or new.last_seen == current.last_seen)
            and current.differs_from(new)
            and any(not row.differs_from(new) for row in self.rows)
        )

    def add_all(self, sightings: Sequence[Sighting]) -> None:
        """Add sightings in order, unless they only retell how the history ends."""
        if len(sightings) > 1 and any(map(self.may_be_repeating, sightings)):
            runs = [[sightings[0]]]
            for new in sightings[1:]:
                if any(new.differs_from(earlier) for earlier in runs[-1]):
                    runs.append([])
                runs[-1].append(new)
            ending = self.rows[-len(runs) :]
            pairs = [(row, new) for row, run in zip(ending, runs, strict=False) for new in run]
            if len(ending) == len(runs) and not any(
                row.differs_from(new) or (new.is_dated and row.seconds_from(new))
                for row, new in pairs
            ):
                for row, new in pairs:
                    self._absorb(row, new)
                return
        for new in sightings:
            self.add(new)

    def _absorb(self, row: Sighting, new: Sighting) -> None:
        """Merge a sighting of the same content. The surer value wins, and then the newer."""
        is_newer = new.last_seen >= row.last_seen

        def wins(value: int | None, is_sure: bool, old: int | None, old_is_sure: bool) -> bool:
            return value is not None and (old is None or (is_sure, is_newer) > (old_is_sure, False))

        if wins(new.size, new.size_is_exact, row.size, row.size_is_exact):
            row.size, row.size_is_exact = new.size, new.size_is_exact
        if wins(new.modified, new.modified_is_exact, row.modified, row.modified_is_exact):
            row.modified, row.modified_is_exact = new.modified, new.modified_is_exact
        detected = new.media_type_is_detected
        if wins(new.media_type_id, detected, row.media_type_id, row.media_type_is_detected):
            row.media_type_id, row.media_type_is_detected = new.media_type_id, detected
        if row.content is None:
            row.content = new.content
        elif new.content and new.hashes != row.hashes:
            row.content = self._contents.resolve(row.hashes.filled_from(new.hashes))
        row.first_seen = min(row.first_seen, new.first_seen)
        row.last_seen = max(row.last_seen, new.last_seen)
        row.is_sample = row.is_sample and new.is_sample
