"""Recording what the catalogue says about observations."""

from collections.abc import Mapping

from search.db.common import update
from search.models import Observation
from search.store.outbox import ChangeSet


def save_package_statuses(
    standings: Mapping[int, tuple[int, int | None]], change_set: ChangeSet
) -> None:
    """Each observation's id maps to its standing, and the member that it was expected to be."""
    rows = [(int(standing), expected, row_id) for row_id, (standing, expected) in standings.items()]
    update(Observation._meta.db_table, ["standing", "expected_id"], rows)
    change_set.observations.update(standings)
