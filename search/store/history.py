"""The rules for how a new record changes the rows of one URL. This module runs no SQL."""

from collections.abc import Sequence
from dataclasses import replace

from search.store.draft import ObservationDraft
from search.values.record import Status


class History:
    """The rows of one URL, in the order in which they were added."""

    __slots__ = ("rows", "unsure_hashes_dropped")

    def __init__(self) -> None:
        self.rows: list[ObservationDraft] = []
        self.unsure_hashes_dropped = 0

    @property
    def current(self) -> ObservationDraft | None:
        return next((row for row in self.rows if row.status != Status.REPLACED), None)

    def needs_whole_source(self, new: ObservationDraft) -> bool:
        """Whether a record must wait for its source's other records of the URL.

        A record of replaced content may mean that the content is back, or that an old file is being
        imported again. Only the other records tell which.
        """
        if new.listing_key is not None or new.is_answer:
            return False  # A crawl or a check says what is there now.
        if new.status == Status.REPLACED:
            return bool(self.rows)
        return any(row.status == Status.REPLACED and row.covers(new) for row in self.rows)

    def add_all(self, drafts: Sequence[ObservationDraft]) -> None:
        """Merge one source's records of the URL, in order."""
        if any(map(self.needs_whole_source, drafts)):
            if self._merge_if_known(drafts):
                return
            # An export lists the old row before the one that replaced it, or after.
            drafts = sorted(drafts, key=lambda new: new.status == Status.REPLACED)
        for new in drafts:
            self._add(new)

    def _merge_if_known(self, drafts: Sequence[ObservationDraft]) -> bool:
        """Merge the records without adding a row, if they repeat the stored history.

        Return whether they do: each must be covered by a row, and the latest by the current row.
        """
        current = self.current
        live = [new for new in reversed(drafts) if new.status != Status.REPLACED]
        last = max(live, key=lambda new: new.last_seen, default=None)
        if last and any(last.last_seen < row.last_seen for row in [current] if row):
            last = None
        if last and not (current and current.covers(last)):
            return False
        candidates = [
            (new, [row for row in self._candidates_for(new) if row.covers(new)])
            for new in drafts
            if new is not last
        ]
        if not all(rows for _, rows in candidates):
            return False
        for new, rows in candidates:
            _best_row(new, rows).merge(replace(new, is_measured=False), is_newer=False)
        if last:
            self._add(last)
        return True

    def _candidates_for(self, new: ObservationDraft) -> list[ObservationDraft]:
        """Return the rows that a record may be about.

        A record that is marked as replaced cannot be about the current row.
        """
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
        """If two hashes do not confirm each other, drop the older unsure one."""
        unsure = [each for each in (current, new) if each.hash_is_unsure]
        if not (unsure and new.content and current.content):
            return
        others = self.rows if new.last_seen < current.last_seen else [current]
        if not any(row.hashes.confirms(new.hashes) for row in others):
            min(unsure, key=lambda each: each.last_seen).forget_hashes()
            self.unsure_hashes_dropped += 1

    def _add_latest(self, new: ObservationDraft, current: ObservationDraft) -> None:
        """Add the newest record, which either replaces the current row or updates it."""
        new.inherit_refusal(current)
        if current.differs_from(new) or new.is_edit_of(current):
            current.status, current.refusal = Status.REPLACED, None
            # It is the URL that was listed, whatever it holds.
            new.listing_key = new.listing_key or current.listing_key
            self.rows.append(new)
        else:
            current.status, current.refusal = new.status, new.refusal
            current.merge(new, is_newer=True)

    def _add_replaced(self, new: ObservationDraft, current: ObservationDraft | None) -> None:
        # An export can show that the current content was seen later, and then replaced.
        if (
            current
            and new.is_dated
            and new.first_seen <= current.last_seen < new.last_seen
            and not current.differs_from(new)
        ):
            current.status, current.refusal = Status.REPLACED, None
        rows = self._candidates_for(new)
        self._add_past(
            new, [row for row in rows if row.overlaps(new) and not row.differs_from(new)]
        )

    def _add_past(self, new: ObservationDraft, same_content: list[ObservationDraft]) -> None:
        """Merge an older record into a row of the same content, or add it as replaced."""
        if same_content:
            row = _best_row(new, same_content)
            row.merge(new, is_newer=new.last_seen > row.last_seen)
        else:
            new.status, new.refusal = Status.REPLACED, None
            self.rows.append(new)


def _best_row(new: ObservationDraft, rows: list[ObservationDraft]) -> ObservationDraft:
    """Choose the row to merge a record into, where the same content came more than once.

    Prefer a row that it would not change, and then the nearest in time.
    """

    def distance(row: ObservationDraft) -> tuple[bool, int]:
        trial = replace(row)
        trial.merge(new, is_newer=False)
        return trial.summary() != row.summary(), row.seconds_from(new)

    return rows[0] if len(rows) == 1 else min(reversed(rows), key=distance)
