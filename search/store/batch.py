"""Store one batch of records: read the rows that they affect, and write back what changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter

from django.db.models import F

from search.db import dialect
from search.db.common import Row, update
from search.db.lookups import AnyId
from search.models import Directory, Name, Observation
from search.models.names import extension_of, stored_name
from search.store.columns import merge_values, reader_of
from search.store.contents import Content, Contents
from search.store.draft import STATE_COLUMNS, ObservationDraft
from search.store.history import History
from search.store.hosts import store_hosts
from search.store.inspections import save_inspections, save_readings
from search.store.names import media_type_ids, path_part_ids
from search.store.outbox import ChangeSet
from search.values.inspection import Inspection
from search.values.record import OBSERVATION_COLUMNS, Record
from search.values.text import decode, fold

_TABLE = Observation._meta.db_table
_DECLARED = [column.name for column in OBSERVATION_COLUMNS]
_BUILT_IN = ("file_id", *STATE_COLUMNS, "last_seen", "is_measured", "listing_key")
_VALUE_COLUMNS = (*_BUILT_IN, *_DECLARED)
_draft_values = attrgetter(*_BUILT_IN[1:])
_DEFAULTS = tuple(column.to_database(None) for column in OBSERVATION_COLUMNS)
_stated_values = reader_of(OBSERVATION_COLUMNS)
# What the outbox's subscribers depend on. A rule can test any declared column.
_WATCHED_COLUMNS = {"file_id", "status", "size", "refusal", *_DECLARED}


URL_COLUMNS = ("host_id", "directory_id", "name_id", "is_https", "port", "query_string")
UrlKey = tuple[int, int, int, bool, int, str]
"""The values of the columns that identify a URL in the observation table."""


class Batch:
    """The rows of a batch's URLs, in memory. Use it inside a write transaction."""

    def __init__(self, records: Sequence[Record], change_set: ChangeSet) -> None:
        self._change_set = change_set
        hosts, new_hosts = store_hosts(records, change_set)
        urls = [record.url for record in records]
        directories = path_part_ids(Directory, [url.directory for url in urls])
        stored_names = [stored_name(url) if url.query else url.name for url in urls]
        names = path_part_ids(Name, stored_names)
        self.extensions = {
            row_id: extension_of(fold(decode(name.rpartition(b"/")[2])))
            for name, row_id in names.items()
        }
        self._media_types = media_type_ids([record.mime for record in records])

        self.records: dict[UrlKey, list[Record]] = {}
        for record, url, name in zip(records, urls, stored_names, strict=True):
            scheme, host, port, directory, _, query = url
            key = hosts[host], directories[directory], names[name], scheme == "https", port, query
            self.records.setdefault(key, []).append(record)

        stored = dialect().select(
            _TABLE,
            ["id", *URL_COLUMNS, *_VALUE_COLUMNS],
            URL_COLUMNS[:3],
            list({url_key[:3]: None for url_key in self.records if url_key[0] not in new_hosts}),
        )
        rows = [(row[0], row[1:7], row[7:]) for row in sorted(stored) if row[1:7] in self.records]
        self._stored_values = {row_id: values for row_id, _, values in rows}
        self._contents = Contents(
            [record.hashes for record in records], (values[0] for *_, values in rows if values[0])
        )
        self._inspected: list[tuple[Content | None, Inspection]] = []
        self.histories = {url_key: History() for url_key in self.records}
        for row_id, url_key, values in rows:
            fields: Row = *values[1 : len(_BUILT_IN)], values[len(_BUILT_IN) :]
            draft = ObservationDraft(self._contents.by_id.get(values[0]), *fields)
            draft.id = row_id
            self.histories[url_key].rows.append(draft)

    def draft(self, record: Record) -> ObservationDraft:
        """Turn a record into a row in memory, finding or adding its content."""
        content = None
        if any(record.hashes):
            content = self._contents.resolve(record.hashes, is_certain=record.is_measured)
            content.update_columns(record)
        if record.inspection:
            self._inspected.append((content if record.inspected else None, record.inspection))
        stated, columns = _declared_values(_stated_values(record))
        return ObservationDraft(
            content,
            None,
            None,
            self._media_types.get(record.mime),
            record.is_measured and record.mime is not None,
            record.size,
            record.size_is_exact or record.size is None,
            record.modified,
            record.modified_is_exact or record.modified is None,
            record.first_seen,
            int(record.status),
            record.is_sample,
            int(record.refusal) if record.refusal else None,
            (record.hash_is_unsure and content is not None) or None,
            record.last_seen,
            record.is_measured,
            record.listing_key,
            columns,
            is_dated=record.is_dated,
            stated=stated,
            is_answer=record.is_answer,
        )

    def save(self, on_inserting: Callable[[], None] = lambda: None) -> None:
        """Write the changed and new rows. `on_inserting` is called before the final insert."""
        self._contents.save(self._change_set)
        new: dict[ObservationDraft, Row] = {}
        # Grouped by which columns changed, since assigning a column rewrites its index entry.
        updates: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)
        for url_key, history in self.histories.items():
            for row in history.rows:
                content = row.content
                if content and content.merged_into:
                    content = content.survivor()
                values = (content and content.id, *_draft_values(row), *row.columns)
                if row.id is None:
                    new[row] = (*url_key, self.extensions[url_key[2]], *values)
                elif values != self._stored_values[row.id]:
                    pairs = zip(_VALUE_COLUMNS, values, self._stored_values[row.id], strict=True)
                    changed = {column: value for column, value, old in pairs if value != old}
                    updates[tuple(changed)].append((*changed.values(), row.id))
                    self._change_set.observations.add(row.id)
                    if changed.keys() & _WATCHED_COLUMNS:
                        self._change_set.hosts_with_changed_files.add(url_key[0])
        for columns, rows in updates.items():
            update(_TABLE, columns, rows)
        self._change_set.hosts_with_changed_files.update([row[0] for row in new.values()])
        on_inserting()
        columns = (*URL_COLUMNS, "extension", *_VALUE_COLUMNS)
        new_ids = dialect().insert(_TABLE, columns, list(new.values()))
        for row, row_id in zip(new, new_ids, strict=True):
            row.id = row_id
        self._change_set.observations.update(new_ids)
        self._save_inspections()

    def _save_inspections(self) -> None:
        by_file: list[tuple[int, Inspection]] = []
        by_row: dict[int, Inspection | None] = {}
        for url_key, records in self.records.items() if self._inspected else ():
            record, row = records[-1], self.histories[url_key].current
            if record.inspection and row and row.id:
                # A row that is now hashed loses the inspection that it had of its own.
                by_row[row.id] = record.inspection if row.value_of("own_labels") else None
        for content, inspection in self._inspected:
            if content and (file_id := content.survivor().id):
                by_file.append((file_id, inspection))
        save_inspections("file_id", dict(by_file))
        save_inspections("observation_id", by_row)
        save_readings("file_id", by_file)
        save_readings("observation_id", by_row.items())
        if read := [key for key, inspection in by_file if inspection.readings]:
            # What a content names may have changed although its columns have not.
            hosts = Observation.objects.filter(AnyId(F("file_id"), read)).values_list("host_id")
            self._change_set.hosts_with_changed_files.update(key for (key,) in hosts.distinct())


@lru_cache(maxsize=256)
def _declared_values(stated: Row) -> tuple[Row, Row]:
    """Return a draft's `stated` and `columns`. Nearly all records of a source have the same."""
    if all(value is None for value in stated):
        return (), _DEFAULTS
    return stated, merge_values(OBSERVATION_COLUMNS, _DEFAULTS, stated, is_newer=True)
