"""Store advisories. Afterwards, `matching.update_matches` brings components up to date."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from django.db.models import F, QuerySet

from search.components import totals
from search.components.matching import outdate_matches
from search.components.osv import OsvRecord, Package
from search.db import dialect
from search.db.common import update
from search.db.lookups import AnyId
from search.models import Advisory, AdvisoryName, AffectedPackage
from search.store.outbox import write_transaction

_TABLE = Advisory._meta.db_table
_COLUMNS = [*OsvRecord._fields[:-1], "is_sample"]
_DELETED_AT_A_TIME = 5000


class Outcome(StrEnum):
    NEW = "new"
    UPDATED = "updated"
    WITHDRAWN = "withdrawn"
    UNCHANGED = "unchanged"
    OTHER_ECOSYSTEM = "for other ecosystems"


def store_advisories(records: Iterable[OsvRecord], *, is_sample: bool = False) -> Counter[Outcome]:
    """Store one batch in one transaction. A record replaces only one that was modified earlier."""
    ordered = sorted(records, key=lambda record: record.modified_microseconds)
    latest = {record.osv_id: record for record in ordered}
    outcomes = Counter({Outcome.UNCHANGED: len(ordered) - len(latest)})
    with write_transaction():
        columns, keys = ["osv_id", "id", "modified_microseconds"], [(key,) for key in latest]
        stored = {row[0]: row[1:] for row in dialect().select(_TABLE, columns, ["osv_id"], keys)}
        new, changed = [], {}
        for record in latest.values():
            row_id, modified = stored.get(record.osv_id, (None, None))
            outcomes[outcome := _outcome(record, modified)] += 1
            if outcome not in (Outcome.UNCHANGED, Outcome.OTHER_ECOSYSTEM):
                if row_id:
                    changed[row_id] = record
                else:
                    new.append(record)
        totals.subtract(list(changed))
        totals.add(latest.values(), [*new, *changed.values()], is_sample=is_sample)
        _drop_details(list(changed))
        update(_TABLE, _COLUMNS, [(*r[:-1], is_sample, row_id) for row_id, r in changed.items()])
        ids = dialect().insert(_TABLE, _COLUMNS, [(*record[:-1], is_sample) for record in new])
        _add_details(changed | dict(zip(ids, new, strict=True)))
    return +outcomes


def delete_advisories(advisories: QuerySet[Advisory]) -> int:
    """Delete them in one transaction, and return how many there were."""
    with write_transaction():
        ids = list(advisories.values_list("id", flat=True))
        for start in range(0, len(ids), _DELETED_AT_A_TIME):
            batch = ids[start : start + _DELETED_AT_A_TIME]
            _drop_details(batch)
            Advisory.objects.filter(AnyId(F("id"), batch)).only("id").delete()
        totals.recount()
    return len(ids)


def _outcome(record: OsvRecord, stored_modified: int | None) -> Outcome:
    if stored_modified is not None and record.modified_microseconds <= stored_modified:
        return Outcome.UNCHANGED
    # A withdrawal is kept even with no package, so that an older copy cannot bring it back.
    if record.withdrawn is not None:
        return Outcome.WITHDRAWN
    if stored_modified is None:
        return Outcome.NEW if record.packages else Outcome.OTHER_ECOSYSTEM
    return Outcome.UPDATED


def _drop_details(ids: list[int]) -> None:
    if ids:
        packages = AffectedPackage.objects.filter(AnyId(F("advisory_id"), ids))
        outdate_matches(set(packages.values_list("short_key", flat=True)))
        packages.delete()
        AdvisoryName.objects.filter(AnyId(F("advisory_id"), ids)).delete()


def _add_details(records: dict[int, OsvRecord]) -> None:
    names = {
        (row_id, name.lower())
        for row_id, record in records.items()
        for name in (record.osv_id, *record.aliases.splitlines())
    }
    packages = [(row_id, *each) for row_id, record in records.items() for each in record.packages]
    dialect().insert(AdvisoryName._meta.db_table, ["advisory_id", "name"], sorted(names))
    dialect().insert(AffectedPackage._meta.db_table, ["advisory_id", *Package._fields], packages)
    outdate_matches({each.short_key for record in records.values() for each in record.packages})
