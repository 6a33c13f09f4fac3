"""Store what the package catalogue says about observations."""

from collections.abc import Mapping

from search.db.common import update
from search.models import Observation
from search.store.outbox import ChangeSet


def save_package_statuses(
    statuses: Mapping[int, tuple[int, int | None]], change_set: ChangeSet
) -> None:
    """Store, by observation id, a `PackageStatus` and the id of the expected member."""
    rows = [(int(status), expected, row_id) for row_id, (status, expected) in statuses.items()]
    update(Observation._meta.db_table, ["standing", "expected_id"], rows)
    change_set.observations.update(statuses)
