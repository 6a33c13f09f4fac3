"""The merge rules: how a new sighting changes what is known of one URL. No SQL here."""

from collections.abc import Sequence
from dataclasses import replace

from search.store.draft import ObservationDraft
from search.values.record import Status


class History:
    """The rows of one URL, in the order in which they were made."""

    def __init__(self) -> None:
        self.rows: list[ObservationDraft] = []
        self.unsure_hashes_dropped = 0

    @property
    def current(self) -> ObservationDraft | None:
        return next((row for row in self.rows if row.status != Status.REPLACED), None)

    def needs_whole_source(self, new: ObservationDraft) -> bool:
        """Whether what this sighting means depends on the others that its source has for the URL.

        Content that is already history may be coming back, or may be an old line being read again.
        """
        if new.listing_key is not None or new.is_answer:
            return False  # A crawl or a check says what is there now.
        if new.status == Status.REPLACED:
            return bool(self.rows)
        return any(row.status == Status.REPLACED and row.accounts_for(new) for row in self.rows)

    def add_all(self, drafts: Sequence[ObservationDraft]) -> None:
        """Add what one source says, in its order, unless that only retells the history."""
        if any(map(self.needs_whole_source, drafts)):
            if self._retell(drafts):
                return
            # An export lists the old row before the one that replaced it, or after.
            drafts = sorted(drafts, key=lambda new: new.status == Status.REPLACED)
        for new in drafts:
            self._add(new)

    def _retell(self, drafts: Sequence[ObservationDraft]) -> bool:
        """If the rows already tell this story, and end as it does, take its details and no rows."""
        current = self.current
        live = [new for new in reversed(drafts) if new.status != Status.REPLACED]
        last = max(live, key=lambda new: new.last_seen, default=None)
        if last and any(last.last_seen < row.last_seen for row in [current] if row):
            last = None
        if last and not (current and current.accounts_for(last)):
            return False
        homes = [
            (new, [row for row in self._open_to(new) if row.accounts_for(new)])
            for new in drafts
            if new is not last
        ]
        if not all(rows for _, rows in homes):
            return False
        for new, rows in homes:
            _best_home(new, rows).absorb(replace(new, is_measured=False), is_newer=False)
        if last:
            self._add(last)
        return True

    def _open_to(self, new: ObservationDraft) -> list[ObservationDraft]:
        """A record that says it is history cannot be about the row that is not."""
        is_past = new.status == Status.REPLACED
        return [row for row in self.rows if row.status == Status.REPLACED or not is_past]

    def _add(self, new: ObservationDraft) -> None:
        current = self.current
        if current and new.status != Status.REPLACED:
            self._drop_unsure_hash(new, current)
        if new.status == Status.REPLACED:
            self._add_replaced(new, current)
        elif any(new.last_seen < row.last_seen for row in ([current] if current else self.rows)):
            self._add_past(new, [row for row in self.rows if not row.differs_from(new)])
        elif current is None:
            self.rows.append(new)
        else:
            self._add_latest(new, current)

    def _drop_unsure_hash(self, new: ObservationDraft, current: ObservationDraft) -> None:
        """Of two hashes that do not confirm each other, drop an unsure one, or the older such."""
        unsure = [each for each in (current, new) if each.hash_is_unsure]
        if not (unsure and new.content and current.content):
            return
        rivals = self.rows if new.last_seen < current.last_seen else [current]
        if not any(row.hashes.confirms(new.hashes) for row in rivals):
            min(unsure, key=lambda each: each.last_seen).forget_hashes()
            self.unsure_hashes_dropped += 1

    def _add_latest(self, new: ObservationDraft, current: ObservationDraft) -> None:
        new.follow_refusal_of(current)
        if current.differs_from(new) or new.is_edit_of(current):
            current.status, current.refusal = Status.REPLACED, None
            # It is the URL that was listed, whatever it holds.
            new.listing_key = new.listing_key or current.listing_key
            self.rows.append(new)
        else:
            current.status, current.refusal = new.status, new.refusal
            current.absorb(new, is_newer=True)

    def _add_replaced(self, new: ObservationDraft, current: ObservationDraft | None) -> None:
        # A later sighting of the current row, as an export has it, can end that row.
        if (
            current
            and new.is_dated
            and new.first_seen <= current.last_seen < new.last_seen
            and not current.differs_from(new)
        ):
            current.status, current.refusal = Status.REPLACED, None
        rows = self._open_to(new)
        self._add_past(
            new, [row for row in rows if row.overlaps(new) and not row.differs_from(new)]
        )

    def _add_past(self, new: ObservationDraft, alike: list[ObservationDraft]) -> None:
        if alike:
            row = _best_home(new, alike)
            row.absorb(new, is_newer=new.last_seen > row.last_seen)
        else:
            new.status, new.refusal = Status.REPLACED, None
            self.rows.append(new)


def _best_home(new: ObservationDraft, rows: list[ObservationDraft]) -> ObservationDraft:
    """After A, B, A, an A belongs to the row that has it already, or else to the nearest."""

    def distance(row: ObservationDraft) -> tuple[bool, int]:
        trial = replace(row)
        trial.absorb(new, is_newer=False)
        return trial.summary() != row.summary(), row.seconds_from(new)

    return rows[0] if len(rows) == 1 else min(reversed(rows), key=distance)
