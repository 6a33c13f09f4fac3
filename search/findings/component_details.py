"""What the pages and lists of findings say about components and their advisories."""

from typing import Any

from search.components import freshness
from search.components.services import Copies, ecosystems_among, ecosystems_in_use
from search.models import Advisory, Finding


def component_context(finding: Finding) -> dict[str, Any]:
    """Return what a finding's page shows of its component, if it has one."""
    if not (component := finding.component):
        return {}
    flaws, ecosystem = component["advisories"], component["ecosystem"]
    stored = Advisory.objects.defer("details", "urls")
    records = stored.in_bulk([flaw["id"] for flaw in flaws], field_name="osv_id")
    return {
        "component": component,
        "flaws": [flaw | {"record": records.get(flaw["id"])} for flaw in flaws],
        "advisory_warnings": freshness.warnings([ecosystem]),
        "advisories_loaded": next(c for c in freshness.coverage() if c.ecosystem == ecosystem),
    }


def advisory_warnings(copies: Copies | None = None) -> list[str]:
    """Say why some of these copies, or of all, may be affected and still have no finding."""
    ecosystems = ecosystems_in_use() if copies is None else ecosystems_among(copies)
    return freshness.warnings(ecosystems) if ecosystems else []
