"""An observation in memory, and the rules for comparing and merging two of them."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from search.db.common import Row
from search.store.columns import merge_values
from search.store.contents import Content
from search.values.hashes import Hashes
from search.values.record import OBSERVATION_COLUMNS, Refusal, Status
from search.values.times import DAY_SECONDS, HOUR_SECONDS

# Columns of the observation table, in the order of the fields below. A change in any of them
# is reported as a change of the row. A change in `last_seen` is not.
STATE_COLUMNS = (
    "own_sha1",
    "own_md5",
    "media_type_id",
    "media_type_is_detected",
    "size",
    "size_is_exact",
    "modified",
    "modified_is_exact",
    "first_seen",
    "status",
    "is_sample",
    "refusal",
    "hash_is_unsure",
)
_state = attrgetter(*STATE_COLUMNS)
_COLUMN_POSITIONS = {column.name: index for index, column in enumerate(OBSERVATION_COLUMNS)}
_ZONE_STEP_SECONDS = 15 * 60
_MAX_ZONE_OFFSET_SECONDS = 14 * HOUR_SECONDS


@dataclass(slots=True, eq=False)
class ObservationDraft:
    """A stored row, or a record that is about to become one."""

    content: Content | None
    own_sha1: bytes | None
    own_md5: bytes | None
    media_type_id: int | None
    media_type_is_detected: bool
    size: int | None
    size_is_exact: bool
    modified: int | None
    modified_is_exact: bool
    first_seen: int
    status: int
    is_sample: bool
    refusal: int | None
    hash_is_unsure: bool | None
    last_seen: int
    is_measured: bool
    listing_key: int | None
    columns: Row
    """The values of `OBSERVATION_COLUMNS`, as they are stored."""
    id: int | None = None
    is_dated: bool = True
    stated: Row = ()
    """What the record said of those columns. Empty if it said nothing."""
    is_answer: bool = False

    @property
    def hashes(self) -> Hashes:
        hashes = self.content.survivor().hashes if self.content else Hashes()
        if self.own_sha1 or self.own_md5:
            return hashes.filled_from(Hashes(None, self.own_sha1, self.own_md5))
        return hashes

    def state(self) -> tuple[Any, ...]:
        return _state(self)

    def value_of(self, name: str) -> Any:
        """Return the stored value of a declared column."""
        return self.columns[_COLUMN_POSITIONS[name]]

    def summary(self) -> tuple[Any, ...]:
        """Return all that counts as a change of this row, including what is stored in its file."""
        of_file = self.content and self.content.survivor().columns
        return self.hashes, self.state(), self.columns, of_file

    def differs_from(self, other: "ObservationDraft") -> bool:
        """Whether the sizes or hashes prove that the two contents differ."""
        sizes = {s.size for s in (self, other) if s.size is not None and s.size_is_exact}
        return len(sizes) > 1 or self.hashes.contradicts(other.hashes)

    def was_modified_since(self, old: "ObservationDraft") -> bool:
        """Whether the modification times differ by more than rounding or a time zone."""
        if self.modified is None or old.modified is None:
            return False
        if self.modified_is_exact == old.modified_is_exact:
            return self.modified != old.modified
        # A listing may cut a time to the minute or the day, in a zone that it does not state.
        exact, listed = self.modified, old.modified
        if old.modified_is_exact:
            exact, listed = listed, exact
        precision = 60 if listed % DAY_SECONDS else DAY_SECONDS
        return not (
            -_MAX_ZONE_OFFSET_SECONDS <= exact - listed < _MAX_ZONE_OFFSET_SECONDS + precision
            and (exact - listed) % _ZONE_STEP_SECONDS < precision
        )

    def is_edit_of(self, old: "ObservationDraft") -> bool:
        """Whether a crawl saw a new time, with no hash to show that the content is the same."""
        return (
            self.listing_key is not None
            and self.was_modified_since(old)
            and not self.hashes.shares_a_kind_with(old.hashes)
        )

    def forget_hashes(self) -> None:
        self.content = self.own_sha1 = self.own_md5 = self.hash_is_unsure = None

    def inherit_refusal(self, old: "ObservationDraft") -> None:
        """Set a new record's refusal and status from the current row of its URL.

        A source that only names a file, such as a listing, does not clear a refusal.
        """
        if not (self.is_answer or self.refusal):
            self.refusal = old.refusal
            if old.refusal and self.status == Status.PRESENT:
                # A file that was deleted and then written anew has not been refused.
                is_new_file = self.differs_from(old) or self.was_modified_since(old)
                was_deleted = old.refusal == Refusal.MISSING and is_new_file
                self.refusal = None if was_deleted else Refusal.LISTED.value
        if self.refusal and old.status == Status.GONE:
            self.status = old.status

    def seconds_from(self, other: "ObservationDraft") -> int:
        return max(0, self.first_seen - other.last_seen, other.first_seen - self.last_seen)

    def overlaps(self, new: "ObservationDraft") -> bool:
        return not (new.is_dated and self.seconds_from(new))

    def covers(self, new: "ObservationDraft") -> bool:
        """Whether this row already has the record's time, size and hashes."""
        has_size = new.size is None or not new.size_is_exact
        return (
            self.overlaps(new)
            and (has_size or (self.size_is_exact and self.size == new.size))
            and new.hashes.filled_from(self.hashes) == self.hashes
        )

    def merge(self, new: "ObservationDraft", *, is_newer: bool) -> None:
        """Merge in a record of the same content. The surer value wins, and then the newer."""

        def wins(value: int | None, is_sure: bool, old: int | None, old_is_sure: bool) -> bool:
            return value is not None and (old is None or (is_sure, is_newer) > (old_is_sure, False))

        if wins(new.size, new.size_is_exact, self.size, self.size_is_exact):
            self.size, self.size_is_exact = new.size, new.size_is_exact
        if wins(new.modified, new.modified_is_exact, self.modified, self.modified_is_exact):
            self.is_measured &= self.modified == new.modified
            self.modified, self.modified_is_exact = new.modified, new.modified_is_exact
        self.is_measured |= new.is_measured and self.modified == new.modified
        detected = new.media_type_is_detected
        if wins(new.media_type_id, detected, self.media_type_id, self.media_type_is_detected):
            self.media_type_id, self.media_type_is_detected = new.media_type_id, detected
        if new.content:
            is_sure = not new.hash_is_unsure or (self.content and not self.hash_is_unsure)
            self.hash_is_unsure = None if is_sure else True
            self._merge_hashes(new.content.survivor())
        self.first_seen = min(self.first_seen, new.first_seen)
        self.last_seen = max(self.last_seen, new.last_seen)
        self.is_sample &= new.is_sample
        if new.stated:
            self.columns = merge_values(
                OBSERVATION_COLUMNS, self.columns, new.stated, is_newer=is_newer
            )
        if new.listing_key is not None:
            self.listing_key = new.listing_key

    def _merge_hashes(self, other: Content) -> None:
        """Keep the file with the better hashes, and store any other hash in the row.

        The content may have changed between two sources that share no kind of hash. Merging their
        files would spread that mistake to every other URL that has either.
        """
        known = self.hashes.filled_from(other.hashes)
        ours = self.content.survivor() if self.content else other
        self.content = best = max(ours, other, key=lambda c: [bool(digest) for digest in c.hashes])
        self.own_sha1 = None if best.hashes.sha1 else known.sha1
        self.own_md5 = None if best.hashes.md5 else known.md5
