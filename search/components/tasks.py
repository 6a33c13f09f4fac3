"""The jobs of components and advisories."""

from search.components import matching
from search.jobs.registry import Run, task


@task("match-components", find_due=lambda: [""] * matching.has_outdated_matches())
def match_components(run: Run) -> None:
    """Finish the matching of a load of advisories that was interrupted."""
    matching.update_matches()
