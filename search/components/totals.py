"""Keep each ecosystem's totals of advisories. Call these in the transaction that changes them."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Count, F, Max, Q, QuerySet
from django.db.models.functions import Greatest

from search.components.osv import OsvRecord
from search.db.lookups import AnyId
from search.models import AdvisoryTotal, AffectedPackage
from search.values.times import now


def add(loaded: Iterable[OsvRecord], stored: Iterable[OsvRecord], *, is_sample: bool) -> None:
    """Count the records that were stored. All that were loaded show how fresh the totals are."""
    newest: dict[str, int] = {}
    for record in loaded:
        for name in _ecosystems_of(record):
            newest[name] = max(newest.get(name, 0), record.modified_microseconds // 10**6)
    added = Counter(name for r in stored if r.withdrawn is None for name in _ecosystems_of(r))
    for name, modified in newest.items():
        total, _ = AdvisoryTotal.objects.get_or_create(ecosystem=name, is_sample=is_sample)
        AdvisoryTotal.objects.filter(pk=total.pk).update(
            advisories=F("advisories") + added[name],
            # One record that is dated in the future must not make the rest look fresh for ever.
            newest_modified=Greatest("newest_modified", min(modified, now())),
            loaded=now(),
        )


def subtract(advisory_ids: list[int]) -> None:
    """Stop counting advisories that are about to be replaced."""
    if advisory_ids:
        packages = AffectedPackage.objects.filter(AnyId(F("advisory_id"), advisory_ids))
        for (name, is_sample), (count, _) in _measure(packages).items():
            total = AdvisoryTotal.objects.filter(ecosystem=name, is_sample=is_sample)
            total.update(advisories=F("advisories") - count)


def recount() -> None:
    """Work the totals out anew, as a deletion needs. It reads every advisory."""
    measured = _measure(AffectedPackage.objects.all())
    for total in AdvisoryTotal.objects.all():
        if found := measured.get((total.ecosystem, total.is_sample)):
            total.advisories, total.newest_modified = found[0], min(found[1], total.newest_modified)
            total.save()
        else:
            total.delete()


def _ecosystems_of(record: OsvRecord) -> set[str]:
    return {package.ecosystem for package in record.packages}


def _measure(packages: QuerySet[AffectedPackage]) -> dict[tuple[str, bool], tuple[int, int]]:
    rows = packages.values_list("ecosystem", "advisory__is_sample").annotate(
        count=Count("advisory", distinct=True, filter=Q(advisory__withdrawn=None)),
        newest=Max("advisory__modified_microseconds"),
    )
    return {(name, is_sample): (count, newest // 10**6) for name, is_sample, count, newest in rows}
