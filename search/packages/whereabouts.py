"""Where one package of the catalogue is installed, and which of its files are altered there."""

from typing import NamedTuple

from django.db.models import Case, Count, When

from search.backends.loading import load_records
from search.backends.suppression import exclude_suppressed
from search.models import Installation, Observation, Package
from search.values.record import Record, Status

_ROWS_SHOWN = 50


class Whereabouts(NamedTuple):
    installations: list[Installation]
    """The first few, starting with those that have altered files."""
    installation_count: int
    host_count: int
    altered: list[Record]
    """The first few."""
    altered_count: int


def whereabouts_of(package: Package) -> Whereabouts:
    # Installations are worked out from only the files that are not suppressed.
    installations = Installation.objects.filter(package_file__package=package)
    counts = installations.aggregate(folders=Count("id"), hosts=Count("host", distinct=True))
    if not counts["folders"]:
        return Whereabouts([], 0, 0, [], 0)
    altered_first = Case(When(is_identified=True, differing__gt=0, then=0), default=1)
    in_order = installations.select_related("host", "package_file__package")
    in_order = in_order.order_by(altered_first, "host__name", "root")
    altered = exclude_suppressed(
        Observation.objects.filter(expected__package_file__package=package, status=Status.PRESENT),
        "id",
    )
    records = load_records(list(altered.order_by("id").values_list("id", flat=True)[:_ROWS_SHOWN]))
    return Whereabouts(
        list(in_order[:_ROWS_SHOWN]),
        counts["folders"],
        counts["hosts"],
        sorted(records.values(), key=lambda record: str(record.url)),
        altered.count(),
    )
