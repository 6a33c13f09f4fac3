"""Recording what the catalogue says about observations."""

from collections.abc import Mapping

from search.database.common import update
from search.models import Observation
from search.store.changes import Touched


def save_standings(standings: Mapping[int, tuple[int, int | None]], touched: Touched) -> None:
    """Each observation's id maps to its standing, and the member that it was expected to be."""
    rows = [(int(standing), expected, row_id) for row_id, (standing, expected) in standings.items()]
    update(Observation._meta.db_table, ["standing", "expected_id"], rows)
    touched.observations.update(standings)
