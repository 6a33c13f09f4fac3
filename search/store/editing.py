"""Apply a curator's edits. Unlike an imported record, an edit may erase a value."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.db import transaction

from search.models import File, Host, Observation
from search.store.batch import URL_COLUMNS, Batch
from search.store.contents import Contents
from search.store.deleting import delete_unused
from search.store.hosts import resolve_facts
from search.store.outbox import write_transaction
from search.values import InvalidValue
from search.values.hashes import Hashes
from search.values.record import Record, Status

_EDITED_COLUMNS = (
    *("size", "size_is_exact", "modified", "modified_is_exact"),
    *("first_seen", "last_seen", "status"),
)


def try_edit(edit: Callable[[], object]) -> None:
    """Make an edit and roll it back, so that a form can learn whether it would be rejected."""
    with transaction.atomic():
        edit()
        transaction.set_rollback(True)


def correct_host(host_id: int, corrections: dict[str, Any]) -> None:
    """Override a host's facts, whatever imports and `enrich` say. None ends an override."""
    with write_transaction() as change_set:
        host = Host.objects.get(id=host_id)
        host.curated = {k: v for k, v in (host.curated | corrections).items() if v is not None}
        resolve_facts(host)
        host.save()
        change_set.hosts.add(host_id)


def correct_file(file_id: int, hashes: Hashes) -> int:
    """Give a file these hashes. Return its id, or that of the file that it was merged into."""
    with write_transaction() as change_set:
        contents = Contents([hashes], [file_id])
        content = contents.by_id[file_id]
        contents.set_hashes(content, Hashes())
        same = contents.resolve(hashes)
        _reject_contradiction(same.hashes, hashes)
        if same.id is None:
            contents.set_hashes(content, same.hashes)
            same.merged_into = content
        else:
            content.merged_into = same
        contents.save(change_set)
    return same.id or file_id


def save_observation(record: Record, observation_id: int | None = None) -> int:
    """Overwrite an observation with a record, or add one. Return its id."""
    with write_transaction() as change_set:
        row = Observation.objects.filter(id=observation_id or 0).first() or Observation(
            media_type_is_detected=False, is_sample=False, is_unlisted=False
        )
        old_hashes, old_file_id = row.hashes, row.file_id
        keeps_hashes = record.hashes == old_hashes
        batch = Batch([record], change_set)
        [(url_key, history)] = batch.histories.items()
        current, (host_id, _, name_id, *_) = history.current, url_key
        if current and current.id != observation_id and record.status != Status.REPLACED:
            raise InvalidValue(
                "another observation is current at this URL; edit that one, or mark one as replaced"
            )
        new = batch.draft(replace(record, hashes=Hashes()) if keeps_hashes else record)
        batch.save()
        if not keeps_hashes:
            _reject_contradiction(new.hashes, record.hashes)
            if any(
                a and b and not c
                for a, b, c in zip(old_hashes, new.hashes, record.hashes, strict=True)
            ):
                raise InvalidValue("the hash that you cleared belongs to the file; clear it there")
            row.file_id = new.content.id if new.content else None
            row.own_sha1 = row.own_md5 = row.hash_is_unsure = None
        if new.media_type_id != row.media_type_id:
            # A curator's media type overrides declared ones, as a detected type does.
            row.media_type_id, row.media_type_is_detected = new.media_type_id, bool(record.mime)
        change_set.hosts_with_changed_files |= {host_id, row.host_id or host_id}
        for column, value in zip(URL_COLUMNS, url_key, strict=True):
            setattr(row, column, value)
        if row.status != new.status:
            row.refusal = None
        for column in _EDITED_COLUMNS:
            setattr(row, column, getattr(new, column))
        row.is_measured, row.extension = False, batch.extensions[name_id]
        row.save()
        change_set.observations.add(row.pk)
        if old_file_id:
            delete_unused(File, [old_file_id])
    return row.pk


def _reject_contradiction(stored: Hashes, given: Hashes) -> None:
    if stored.contradicts(given):
        raise InvalidValue("a file with this SHA256 has another SHA1 or MD5; correct that file")
