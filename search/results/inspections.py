"""The whole of an inspection, for the pages about one content or one finding."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from django.db.models import Count, QuerySet

from search.backends.suppression import exclude_suppressed
from search.db import dialect
from search.inspection.limits import MAX_MEMBER_PATHS
from search.models import ArchiveMember, ChangedSecret, Observation
from search.results.why import extent_of
from search.values.inspection import PARTIAL, Evidence
from search.values.record import Record

HOLDER_PATHS = (
    "file__inspectiondetail__evidence__fingerprint",
    "inspectiondetail__evidence__fingerprint",
)
"""From an observation to its secrets: through its content, or its own if it has no hash."""


class Mark(NamedTuple):
    """Who marked a secret as changed, and when."""

    who: str
    time: int


class EvidenceRow(NamedTuple):
    evidence: Evidence
    files: int
    """How many observations hold this secret, past ones included and suppressed ones not."""
    mark: Mark | None
    is_earlier: bool = False
    """Whether only an earlier content of a finding held it."""

    @property
    def fingerprint(self) -> str | None:
        return self.evidence.fingerprint.hex() if self.evidence.fingerprint else None


class Details(NamedTuple):
    extent: str
    is_partial: bool
    rows: list[EvidenceRow]
    members: QuerySet[ArchiveMember, str]


def details_of(record: Record) -> Details:
    """Describe the inspection of a content that has a SHA256, or say that there was none."""
    members = ArchiveMember.objects.filter(inspection__file__sha256=record.hashes.sha256)
    return Details(
        extent_of(record),
        record.how_inspected == PARTIAL,
        evidence_rows(record.evidence),
        (members if record.inspected else members.none())
        .order_by("id")
        .values_list("path", flat=True),
    )


def members_caveat(details: Details, count: int) -> str:
    """Say why an archive may have more members than the `count` that are listed."""
    if not details.is_partial:
        return ""
    if count >= MAX_MEMBER_PATHS:
        return f"The list is cut: only the first {MAX_MEMBER_PATHS:,} paths are kept."
    return "It was inspected only in part, so it may have more members than these."


def evidence_rows(
    evidence: Sequence[Evidence], earlier: Sequence[Evidence] = ()
) -> list[EvidenceRow]:
    fingerprints = {each.fingerprint for each in (*evidence, *earlier) if each.fingerprint}
    marks, files = marks_of(fingerprints), count_holders(fingerprints)
    return [
        EvidenceRow(each, files[key := each.fingerprint or b""], marks.get(key), is_earlier)
        for some, is_earlier in ((evidence, False), (earlier, True))
        for each in some
    ]


def marks_of(fingerprints: Iterable[bytes]) -> dict[bytes, Mark]:
    keys = [(fingerprint,) for fingerprint in sorted(set(fingerprints))]
    columns = ["fingerprint", *Mark._fields]
    rows = dialect().select(ChangedSecret._meta.db_table, columns, columns[:1], keys)
    return {bytes(fingerprint): Mark(*mark) for fingerprint, *mark in rows}


def count_holders(fingerprints: Collection[bytes]) -> Counter[bytes]:
    """Count the observations that `fingerprint:… status:any` finds for each of a few secrets."""
    counts: Counter[bytes] = Counter()
    if fingerprints:
        visible = exclude_suppressed(Observation.objects.all(), "id")
        for path in HOLDER_PATHS:
            rows = visible.filter(**{f"{path}__in": fingerprints}).values_list(path)
            counts.update({bytes(key): n for key, n in rows.annotate(Count("id", distinct=True))})
    return counts
