"""Store the details of inspections, in place of any earlier ones."""

from collections.abc import Mapping

from django.db.models import F

from search.db import dialect
from search.db.lookups import AnyId
from search.models import ArchiveMember, EvidenceItem, InspectionDetail
from search.values.inspection import Evidence, Inspection
from search.values.text import fold, normal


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
