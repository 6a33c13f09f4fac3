"""Store the details of inspections, in place of any earlier ones."""

import json
from collections.abc import Iterable, Mapping

from django.db.models import F

from search.db import dialect
from search.db.lookups import AnyId
from search.models import ArchiveMember, EvidenceItem, InspectionDetail, Manifest
from search.values.components import ARCHIVE
from search.values.inspection import Evidence, Inspection
from search.values.text import fold, normal


def save_readings(column: str, inspections: Iterable[tuple[int, Inspection | None]]) -> None:
    """Replace what is stored for the same kinds of manifest. A content may be read as several."""
    listed = list(inspections)
    new = {(key, r.kind): r for key, each in listed if each for r in each.readings}
    stored = Manifest.objects.filter(AnyId(F(column), sorted({key for key, _ in listed})))
    outdated = [
        row_id
        for row_id, key, kind in (stored.values_list("id", column, "kind") if listed else ())
        if kind == ARCHIVE or (key, kind) in new or column == "observation_id"
    ]
    if outdated:
        Manifest.objects.filter(AnyId(F("id"), outdated)).delete()
    rows = [(key, r.kind, json.dumps(r.entries), r.problem) for (key, _), r in new.items()]
    dialect().insert(Manifest._meta.db_table, [column, "kind", "entries", "problem"], rows)


def save_inspections(column: str, inspections: Mapping[int, Inspection | None]) -> None:
    """`column` is `file_id` or `observation_id`, and the keys are its values."""
    if not inspections:
        return
    InspectionDetail.objects.filter(AnyId(F(column), sorted(inspections))).delete()
    kept = {
        key: each
        for key, each in inspections.items()
        if each and (each.evidence or each.members or each.gap)
    }
    insert = dialect().insert
    rows = [(key, each.version, each.gap) for key, each in kept.items()]
    ids = insert(InspectionDetail._meta.db_table, [column, "inspector", "gap"], rows)
    for row_id, inspection in zip(ids, kept.values(), strict=True):
        evidence = [(row_id, *each) for each in inspection.evidence]
        insert(EvidenceItem._meta.db_table, ["inspection_id", *Evidence._fields], evidence)
        members = [(row_id, normal(path), fold(path)) for path in inspection.members]
        insert(ArchiveMember._meta.db_table, ["inspection_id", "path", "folded"], members)
