"""Work out which hashes belong to the same content."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from django.db.models import F

from search.db import dialect
from search.db.common import Row, update
from search.db.lookups import AnyId
from search.models import File, InspectionDetail, Manifest, Observation
from search.store import indexes
from search.store.columns import merge_values, reader_of
from search.store.outbox import ChangeSet
from search.values.hashes import Hashes
from search.values.record import FILE_COLUMNS, Record

_TABLE = File._meta.db_table
_VALUE_COLUMNS = [*Hashes._fields, *(column.name for column in FILE_COLUMNS)]
_NO_VALUES = (None,) * len(FILE_COLUMNS)
_stated_values = reader_of(FILE_COLUMNS)


@dataclass(slots=True, eq=False)
class Content:
    """A File in memory. It has no id until it is saved."""

    hashes: Hashes
    id: int | None = None
    stored: Row | None = None
    """Its `values` when it was read from the database."""
    columns: Row = _NO_VALUES
    """The values of `FILE_COLUMNS`."""
    merged_into: "Content | None" = None

    @property
    def values(self) -> Row:
        return self.hashes + self.columns

    def update_columns(self, record: Record) -> None:
        """Take a record's values. A content has no history, so the last one wins."""
        stated = _stated_values(record)
        if stated != _NO_VALUES:
            self.columns = merge_values(FILE_COLUMNS, self.columns, stated, is_newer=True)

    def merge_into(self, keeper: "Content") -> None:
        pairs = zip(keeper.columns, self.columns, strict=True)
        keeper.columns = tuple(ours if theirs is None else theirs for theirs, ours in pairs)
        self.merged_into = keeper

    def survivor(self) -> "Content":
        """Return the content that this one was merged into, or itself."""
        return self.merged_into.survivor() if self.merged_into else self


class Contents:
    """The files that a batch can affect: those with given ids, and those that share a hash."""

    def __init__(self, hashes: Iterable[Hashes], ids: Iterable[int] = ()) -> None:
        self.by_id: dict[int, Content] = {}
        self._new: list[Content] = []
        # The three kinds of digest differ in length, so one dictionary holds them all.
        self._by_digest: defaultdict[bytes, list[Content]] = defaultdict(list)

        self._load("id", set(ids))
        wanted = {*hashes, *(content.hashes for content in self.by_id.values())}
        self._load("sha256", {h.sha256 for h in wanted if h.sha256} - self._by_digest.keys())
        # A file that has all three hashes cannot be merged through its SHA1 or MD5.
        wanted -= {content.hashes for content in self.by_id.values() if all(content.hashes)}
        wanted = {h for h in wanted if h.sha1 or h.md5}
        # Nor can two files that each have a SHA256. The order makes PostgreSQL use its index.
        if wanted and not File.objects.filter(sha256=None).order_by("sha256").values("id")[:1]:
            wanted = {h for h in wanted if not h.sha256}
        if wanted:
            indexes.build_for_weak_hashes()
            self._load("sha1", {h.sha1 for h in wanted if h.sha1})
            self._load("md5", {h.md5 for h in wanted if h.md5})

    def _load(self, column: str, values: set[int] | set[bytes]) -> None:
        keys = [(value,) for value in sorted(values)]
        for row in dialect().select(_TABLE, ["id", *_VALUE_COLUMNS], [column], keys):
            if row[0] not in self.by_id:
                self.by_id[row[0]] = content = Content(Hashes(*row[1:4]), row[0], row[1:], row[4:])
                self._index(content)

    def set_hashes(self, content: Content, hashes: Hashes) -> None:
        for digest in filter(None, content.hashes):
            self._by_digest[digest].remove(content)
        content.hashes = hashes
        self._index(content)

    def _index(self, content: Content) -> None:
        for digest in content.hashes:
            if digest:
                self._by_digest[digest].append(content)

    def resolve(self, hashes: Hashes, *, is_certain: bool = False) -> Content:
        """Find or add the content with these hashes, merging any that they show to be one.

        The SHA256 decides. If the stored file has another SHA1 or MD5 for it, the stored one is
        kept, unless the new hashes are certain.
        """
        holders = self._by_digest.get(hashes.sha256) if hashes.sha256 else None
        if holders:
            known = holders[0]
            if hashes == known.hashes and all(hashes):
                return known
            if is_certain and known.hashes.contradicts(hashes):
                self.set_hashes(known, hashes)
            hashes = known.hashes.filled_from(hashes)
            if hashes == known.hashes and all(hashes):
                return known

        if self._by_digest.keys().isdisjoint(hashes):
            self._new.append(content := Content(hashes))
            self._index(content)
            return content

        same = self._same_content(hashes)
        if not same:
            same = [Content(Hashes())]
            self._new += same
        # The oldest stored file survives, so that its id stays valid.
        keeper, *others = sorted(same, key=lambda content: (content.id is None, content.id))
        for content in same:
            hashes = hashes.filled_from(content.hashes)
        for content in others:
            self.set_hashes(content, Hashes())
            content.merge_into(keeper)
        self.set_hashes(keeper, hashes)
        return keeper

    def _same_content(self, hashes: Hashes) -> list[Content]:
        """Return the known contents that these hashes show to be the same."""
        groups = [self._by_digest[digest] for digest in hashes if digest]
        if not any(groups):
            return []
        # A digest that two different contents share says nothing about which one is meant.
        linked = [c for group in groups if _agree(hashes, group) for c in group]
        sure = [
            c
            for group in groups
            for c in group
            if c.hashes == hashes or (hashes.sha256 and c.hashes.sha256 == hashes.sha256)
        ]
        return list(dict.fromkeys(sure + linked if _agree(hashes, sure + linked) else sure))

    def save(self, change_set: ChangeSet) -> None:
        """Write new, changed and merged files, and report the observations that they affect."""
        stored = list(self.by_id.items())
        new = [content for content in self._new if not content.merged_into]
        changed = {file_id: c for file_id, c in stored if c.values != c.stored or c.merged_into}
        if changed:
            holders = Observation.objects.filter(AnyId(F("file_id"), list(changed)))
            for row_id, host_id in holders.values_list("id", "host_id"):
                change_set.observations.add(row_id)
                change_set.hosts_with_changed_files.add(host_id)
        for file_id, content in stored:
            if content.merged_into:
                keeper = content.survivor().id or 0
                Observation.objects.filter(file_id=file_id).update(file_id=keeper)
                details = InspectionDetail.objects
                if content.columns != _NO_VALUES and not details.filter(file_id=keeper).exists():
                    details.filter(file_id=file_id).update(file_id=keeper)
                    Manifest.objects.filter(file_id=file_id).update(file_id=keeper)
                File.objects.filter(id=file_id).delete()
        rows = [(*c.values, file_id) for file_id, c in changed.items() if not c.merged_into]
        update(_TABLE, _VALUE_COLUMNS, rows)
        new_ids = dialect().insert(_TABLE, _VALUE_COLUMNS, [content.values for content in new])
        for content, file_id in zip(new, new_ids, strict=True):
            content.id = file_id


def _agree(hashes: Hashes, contents: list[Content]) -> bool:
    everything = [hashes, *(content.hashes for content in contents)]
    return not any(a.contradicts(b) for a, b in combinations(everything, 2))
